import { planSchema } from '@restoreproof/workflows/schemas';
import { expect, test } from 'vitest';
import { evidenceOf } from '../../../../test/fakes/evidence.ts';
import { holdIsOverdue, instruct, newsOf, nextAction, observed } from './tracked-execution.ts';

const plan = planSchema.parse({ name: 'shop', source: { type: 'file', path: '/shop.dump' }, timeout: '1m' });
const executionId = 'execution1';
const handle = { uid: '1' };
const assignment = { executionId, checkId: 'check001', attempt: 1, plan };
const assigned = instruct(undefined, { executionId, desiredState: 'run', sequence: 1, assignment }, 0);

test('an executor that adopts a workload counts its timeout from its start, not from the adoption', () => {
  const status = { state: 'running', handle, progress: { phase: 'restore', bytes: 0, elapsedMs: 50_000 } };
  const adopted = observed(assigned, status, 0);

  expect(nextAction(observed(adopted, status, 19_999))).toBe('observe');
  expect(nextAction(observed(adopted, status, 20_000))).toBe('stop');
  expect(observed(adopted, status, 20_000).givenUp.code).toBe('timeout');
});

test('a report that is sent again gives what is left of its hold, and none once that is over', () => {
  const hold = { remainingMs: 60_000, entrance: { runtime: 'local', host: 'east', folder: '/held' } };
  const held = observed(assigned, { state: 'finished', handle, evidence: evidenceOf('failed'), hold }, 0);
  const holdAt = (now) => newsOf(held, now).at(-1).report.hold?.remainingMs;

  expect([0, 45_000, 60_000].map(holdAt)).toEqual([60_000, 15_000, undefined]);
  expect([60_000, 70_000].map((now) => holdIsOverdue(held, now))).toEqual([false, true]);
});
