import { z } from 'zod';
import { channelSchema } from './channel.ts';
import { defaultProject, nameSchema } from './names.ts';
import { planSchema } from './plan.ts';

function uniqueNames(items: { name: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    if (seen.has(name)) {
      context.addIssue({
        code: 'custom',
        path: [index, 'name'],
        message: `"${name}" is used twice. Rename one`,
      });
    }
    seen.add(name);
  }
}

export const plansSchema = z.array(planSchema).max(20_000).superRefine(uniqueNames).default([]);
export const channelsSchema = z.array(channelSchema).max(200).superRefine(uniqueNames).default([]);

/** The file that users write. */
export const configurationSchema = z.strictObject({
  version: z.literal(1, { error: 'Expected version: 1, with no quotes' }),
  project: nameSchema.default(defaultProject),
  plans: plansSchema,
  channels: channelsSchema,
});

export type Configuration = Omit<z.infer<typeof configurationSchema>, 'version'>;
