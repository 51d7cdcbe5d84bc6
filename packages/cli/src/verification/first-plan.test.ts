import { noFindings } from '@restoreproof/verifier/evidence';
import { configurationSchema } from '@restoreproof/workflows/schemas';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { firstPlan, planNameFor } from './first-plan.ts';

const texts = fc.oneof(
  fc.string({ minLength: 1 }),
  fc.string({ unit: 'binary', minLength: 1 }),
  fc.constantFrom('null', 'true', '1e3', '0x10', 'a\n- b', '\u2028', '\x85'),
);

test('whatever the names and counts, the plan is valid, keeps its source and holds for the backup', async () => {
  const property = fc.property(texts, texts, fc.integer({ min: 1 }), (path, table, count) => {
    const source = { type: 'file', path };
    const facts = { complete: true, tables: 1, rows: { [table]: count } };
    const evidence = { ...noFindings(), engine: { name: 'sqlite', version: '3.50.1' }, facts };
    const text = firstPlan({ name: planNameFor(source), task: { source }, evidence, run: {}, now: 0 });

    const [plan] = configurationSchema.parse(parse(text)).plans;
    const { rows } = plan.assert[1];
    expect([plan.source, rows.table]).toEqual([source, table]);
    expect(rows.min).toBeLessThanOrEqual(count);
    expect(rows.min).toBeGreaterThanOrEqual(count / 2);
  });
  await fc.assert(property, { seed: 20_261 });
});
