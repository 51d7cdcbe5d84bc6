import { z } from 'zod';
import { channelsSchema, plansSchema } from '../schemas/configuration.ts';
import { nameSchema } from '../schemas/names.ts';
import { fieldChangeSchema } from './change.ts';

export const applyRequestSchema = z.strictObject({
  plans: plansSchema,
  channels: channelsSchema,
  owner: nameSchema
    .default('default')
    .describe("Who manages these plans and channels. An apply changes and prunes only its own owner's."),
  prune: z.boolean().default(false).describe("Removes the owner's plans and channels that are not listed."),
  adopt: z.boolean().default(false).describe('Takes over listed plans and channels that have another owner.'),
  dryRun: z.boolean().default(false),
});

export type ApplyRequest = z.infer<typeof applyRequestSchema>;

const differenceSchema = z.object({
  kind: z.enum(['plan', 'channel']),
  name: nameSchema,
  action: z
    .enum(['create', 'update', 'remove', 'unlisted'])
    .describe('`unlisted`: stored but not listed, and left alone because `prune` is off.'),
  fields: z
    .array(fieldChangeSchema)
    .describe(
      "What an update changes. The values of a channel's addresses are left out, since they can be secrets.",
    ),
});

export type Difference = z.infer<typeof differenceSchema>;

export const applyResultSchema = z.object({ differences: z.array(differenceSchema), unchanged: z.int() });

export type ApplyResult = z.infer<typeof applyResultSchema>;

export const applyAnswerSchema = applyResultSchema.extend({
  warnings: z
    .array(z.string())
    .describe("What is accepted and will not work, such as a channel's unset variable."),
});

export type ApplyAnswer = z.infer<typeof applyAnswerSchema>;
