import { z } from 'zod';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { durationSchema, timestampSchema } from '../schemas/quantities.ts';

export const silenceRequestSchema = z
  .strictObject({
    plan: nameSchema.optional().describe("Only this plan's alarms."),
    worker: nameSchema.optional().describe('Only the alarms that this worker causes.'),
    channel: nameSchema.optional().describe('Only on this channel.'),
    duration: durationSchema.optional().describe('How long it lasts. Give this or `endsAt`.'),
    endsAt: timestampSchema.optional(),
    comment: z.string().max(500).optional(),
  })
  .refine(
    ({ duration, endsAt }) => (duration === undefined) !== (endsAt === undefined),
    'Expected either duration or endsAt, since every silence ends',
  );

export type SilenceRequest = z.infer<typeof silenceRequestSchema>;

/** Holds back the alarms that match all of its plan, worker and channel. Null matches any. */
export const silenceSchema = z.object({
  id: idSchema,
  plan: nameSchema.nullable(),
  worker: nameSchema.nullable(),
  channel: nameSchema.nullable(),
  comment: z.string().nullable(),
  by: z.string().describe('The name of the token that made it.'),
  createdAt: timestampSchema,
  endsAt: timestampSchema,
});

export type Silence = z.infer<typeof silenceSchema>;

/** `plan orders and channel oncall`. */
export function scopeOf(silence: Silence): string {
  const parts = (['plan', 'worker', 'channel'] as const).filter((part) => silence[part]);
  return parts.map((part) => `${part} ${silence[part]}`).join(' and ') || 'everything';
}
