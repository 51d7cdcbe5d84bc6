import { z } from 'zod';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { durationSchema, timestampSchema } from '../schemas/quantities.ts';
import { requiredPlanSelectorSchema } from './plan-selector.ts';

export const silenceRequestSchema = z
  .strictObject({
    plan: nameSchema.optional().describe("Only this plan's alarms."),
    plans: requiredPlanSelectorSchema.optional().describe('Only the alarms of the plans that match now.'),
    worker: nameSchema.optional().describe('Only the alarms that this worker causes.'),
    channel: nameSchema.optional().describe('Only on this channel.'),
    duration: durationSchema.optional().describe('How long it lasts. Give this or `endsAt`.'),
    endsAt: timestampSchema.optional(),
    comment: z.string().max(500).optional(),
  })
  .refine(
    ({ duration, endsAt }) => (duration === undefined) !== (endsAt === undefined),
    'Expected either duration or endsAt, since every silence ends',
  )
  .refine(({ plan, plans }) => !(plan && plans), 'Expected either plan or plans');

export type SilenceRequest = z.infer<typeof silenceRequestSchema>;

/** Holds back the alarms that match all of its plan, worker and channel. Null matches any. */
export const silenceSchema = z.object({
  id: idSchema,
  plan: nameSchema.nullable(),
  plans: z
    .array(nameSchema)
    .optional()
    .describe('Where it covers several. `plan` is then the first of them.'),
  worker: nameSchema.nullable(),
  channel: nameSchema.nullable(),
  comment: z.string().nullable(),
  by: z.string().describe('The name of the token that made it.'),
  createdAt: timestampSchema,
  endsAt: timestampSchema,
});

export type Silence = z.infer<typeof silenceSchema>;
