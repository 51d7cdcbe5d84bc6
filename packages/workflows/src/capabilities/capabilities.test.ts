import { expect, test } from 'vitest';
import { z } from 'zod';
import { acceptedPlanSchema, planSchema } from '../schemas/plan.ts';
import { baseTerms } from './base-terms.ts';
import { needsOf, planForWorker, unmetNeeds } from './capabilities.ts';
import { termsOfSchema, termsUsed } from './terms.ts';

const schema = z.strictObject({
  engine: z.enum(['postgres', 'mongodb']),
  labels: z.record(z.string(), z.string()),
  source: z.discriminatedUnion('type', [
    z.strictObject({ type: z.literal('file'), region: z.string().optional() }),
    z.strictObject({ type: z.literal('s3'), region: z.string().optional() }),
  ]),
  assert: z.array(z.strictObject({ rows: z.strictObject({ min: z.int(), max: z.int() }).partial() })),
});

test("a value's terms are its keys, kinds and choices, and never the user's own words", () => {
  const value = {
    engine: 'mongodb',
    labels: { site: 'fra' },
    source: { type: 's3', region: 'postgres' },
    assert: [{ rows: { min: 1, max: undefined } }],
  };

  expect([...termsUsed(value, termsOfSchema(schema))]).toEqual([
    ...['engine', 'engine=mongodb', 'labels', 'source', 'source.s3', 'source.s3.region'],
    ...['assert', 'assert.rows', 'assert.rows.min'],
  ]);
});

test('a plan may still say all that the first release knew', () => {
  expect([...baseTerms.difference(termsOfSchema(acceptedPlanSchema))]).toEqual([]);
});

test('a plan of the first release needs nothing, so no new key has a default', () => {
  const plan = planSchema.parse({
    name: 'shop',
    description: 'The shop.',
    source: { type: 'restic', repository: '/backups', pick: 'newest' },
    engine: 'postgres',
    schedule: '0 5 * * *',
    assert: [{ shrinkage: { max: '10%' } }],
  });

  expect(needsOf(plan)).toEqual([]);
  expect(planForWorker(plan)).toEqual({ ...plan, description: undefined, schedule: undefined });
});

test('unmet needs are named by their outermost term', () => {
  const needs = ['assert.command', 'assert.command.run', 'keep', 'keep.for', 'keep.when', 'keep.when=failed'];

  expect(unmetNeeds(needs)).toEqual(['assert.command', 'keep']);
  expect(unmetNeeds(needs, needs.slice(0, -1))).toEqual(['keep.when=failed']);
  expect(unmetNeeds(needs, needs)).toEqual([]);
});
