// A plan's `keep` asks for a hold: the restored instance stays up after the verdict, for people to look into.
import { z } from 'zod';
import { durationSchema, longestDurationMs } from './quantities.ts';

export const keepSchema = z.strictObject({
  for: durationSchema.describe("How long after the verdict. The worker's `maxKeep` caps it."),
  when: z
    .enum(['failed', 'always'])
    .optional()
    .describe('`always` (the default), or `failed` for a backup that is at fault.'),
});

export type Keep = z.infer<typeof keepSchema>;

const objectNameSchema = z.string().regex(/^[a-z0-9][a-z0-9.-]{0,252}$/);

/** Where a held instance is. These are parts and no command line, since a worker must not choose what a user runs. */
export const entranceSchema = z.discriminatedUnion('runtime', [
  z.object({
    runtime: z.literal('local'),
    host: z.string().max(255),
    folder: z.string().startsWith('/').max(4096),
  }),
  z.object({
    runtime: z.literal('kubernetes'),
    namespace: objectNameSchema,
    pod: objectNameSchema,
    container: objectNameSchema,
    command: z
      .array(z.string().regex(/^[\w./-]{1,255}$/))
      .max(16)
      .describe('What to run in that container.'),
  }),
]);

export type Entrance = z.infer<typeof entranceSchema>;

/** As a worker reports it. It gives the time left, so that skew between machines does not matter. */
export const holdSchema = z.object({
  remainingMs: z.number().min(0).max(longestDurationMs),
  entrance: entranceSchema,
});

export type Hold = z.infer<typeof holdSchema>;

export const holdEndingSchema = z.enum(['expired', 'released', 'gave_way', 'lost']);

export type HoldEnding = z.infer<typeof holdEndingSchema>;
