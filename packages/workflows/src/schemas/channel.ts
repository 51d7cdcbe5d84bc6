import { z } from 'zod';
import { nameSchema } from './names.ts';

export const notificationTypeSchema = z.enum([
  'check.finished',
  'plan.failing',
  'plan.stale',
  'plan.recovered',
  'worker.offline',
  'worker.back',
  'worker.duplicate',
  'slot.held',
  'slot.released',
]);

export type NotificationType = z.infer<typeof notificationTypeSchema>;

/** A value given in place, or read from the reporter's environment or a file at each use. */
function secretValue(literal: z.ZodType<string>) {
  return z.union([
    literal,
    z.strictObject({ env: z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/) }),
    z.strictObject({ file: z.string().min(1).max(2048) }),
  ]);
}

const urlSchema = z.url({ protocol: /^https?$/, error: 'Expected an http:// or https:// URL' }).max(2048);

const everyChannel = {
  name: nameSchema,
  events: z
    .array(notificationTypeSchema)
    .optional()
    .describe('What this channel hears of. By default, everything but `check.finished`.'),
};

export const channelSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('webhook'),
    ...everyChannel,
    url: secretValue(urlSchema),
    secret: secretValue(z.string().min(1).max(512)).optional().describe('The signing secret, `whsec_...`.'),
  }),
]);

export type Channel = z.infer<typeof channelSchema>;
