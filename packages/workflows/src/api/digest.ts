import { z } from 'zod';
import { reasonSchema } from '../schemas/evidence.ts';
import { nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';
import { healthCountsSchema, healthSchema } from './plan.ts';

function firstOf<Item extends z.ZodType>(item: Item) {
  return z.object({ count: z.int(), first: z.array(item) });
}

const driftSchema = z.object({
  plan: nameSchema,
  limit: z.enum(['restoreTime', 'timeout', 'backupAge']),
  limitMs: z.number(),
  latestMs: z.number(),
  earlierMs: z.number().nullable().describe("At the period's first pass, where that is another one."),
});

export type Drift = z.infer<typeof driftSchema>;

/** The members of a fleet count as plans. */
export const digestSchema = z.object({
  channel: nameSchema,
  from: timestampSchema,
  to: timestampSchema,
  proven: firstOf(nameSchema),
  interrupted: firstOf(nameSchema).describe('Proven now, but failing or stale for a part of the period.'),
  notProven: firstOf(z.object({ plan: nameSchema, health: healthSchema, reason: reasonSchema.nullable() })),
  drifting: firstOf(driftSchema),
  fleets: z.array(z.object({ fleet: nameSchema, members: healthCountsSchema })),
});

export type Digest = z.infer<typeof digestSchema>;
