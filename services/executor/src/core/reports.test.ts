import { expect, test } from 'vitest';
import { evidenceOf } from '../../../../test/fakes/evidence.ts';
import { evidenceReport } from './reports.ts';

test('evidence past the size limit keeps its verdict and its totals', () => {
  const rows = Object.fromEntries(
    Array.from({ length: 100_000 }, (_, table) => [`${'a'.repeat(50)}${table}`, 2]),
  );
  const { evidence } = evidenceReport(
    evidenceOf('passed', { facts: { complete: true, tables: 100_000, rows } }),
  );

  expect(evidence.verdict).toBe('passed');
  expect(evidence.facts).toEqual({ complete: false, tables: 100_000, totalRows: 200_000 });
  expect(evidence.warnings).toEqual([expect.stringContaining('left out')]);
});

test('evidence that the scheduler would refuse is reported as lost', () => {
  expect(evidenceReport(evidenceOf('failed', { reason: null }))).toMatchObject({
    type: 'lost',
    started: true,
  });
});
