import { z } from 'zod';
import { notificationTypeSchema } from '../schemas/channel.ts';
import { nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';

export const channelViewSchema = z.object({
  name: nameSchema,
  type: z.enum(['webhook', 'slack', 'teams', 'discord', 'ntfy', 'email', 'pagerduty', 'ping']),
  target: z.string().describe('Where it leads, without any secret.'),
  events: z.array(notificationTypeSchema),
  owner: nameSchema,
  state: z.enum(['unused', 'working', 'failing']).describe('How its latest attempt went.'),
  lastDeliveredAt: timestampSchema.nullable(),
  lastError: z.object({ at: timestampSchema, message: z.string() }).nullable(),
  warnings: z.array(z.string()).describe('What keeps it from sending, such as a variable that is not set.'),
  pending: z.int().describe('Deliveries that are still being tried.'),
  undelivered: z.int().describe('Deliveries in the log that were given up.'),
});

export type ChannelView = z.infer<typeof channelViewSchema>;
