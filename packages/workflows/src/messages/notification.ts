import { z } from 'zod';
import { nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';
import {
  backupFailureSchema,
  finishedCheckSchema,
  inconclusiveChangeSchema,
  planChangeSchema,
  slotChangeSchema,
  tablesLostSchema,
  workerChangeSchema,
} from './events.ts';

function kind<const Type extends string, Data extends z.ZodObject>(types: Type[], data: Data) {
  return z.object({ type: z.literal(types), timestamp: timestampSchema, data });
}

const reminder = z.literal(true).optional().describe('The channel has been told of this problem before.');

/** What a channel is told. */
export const notificationSchema = z.discriminatedUnion('type', [
  kind(['check.finished'], finishedCheckSchema),
  kind(
    ['plan.failing', 'plan.stale', 'plan.recovered'],
    planChangeSchema.extend({
      reminder,
      plans: z.array(nameSchema).optional().describe('When offline workers made several plans stale: all.'),
    }),
  ),
  kind(['plan.inconclusive', 'plan.conclusive'], inconclusiveChangeSchema.extend({ reminder })),
  kind(['backup.failed'], backupFailureSchema),
  kind(['tables.lost'], tablesLostSchema),
  kind(['plan.removed'], z.object({ plan: nameSchema })),
  kind(
    ['worker.offline', 'worker.back', 'worker.removed', 'worker.duplicate'],
    workerChangeSchema.extend({ reminder }),
  ),
  kind(['slot.held', 'slot.released'], slotChangeSchema.extend({ reminder })),
  kind(['channel.test'], z.object({ channel: nameSchema, by: z.string() })),
]);

export type Notification = z.infer<typeof notificationSchema>;

const problemTypes = ['plan.failing', 'plan.stale', 'plan.inconclusive', 'worker.offline', 'slot.held'];
const endingTypes = [
  'plan.recovered',
  'plan.conclusive',
  'plan.removed',
  'worker.back',
  'worker.removed',
  'slot.released',
];

/** Whether it raises an alarm, which lasts until an ending. */
export function isProblem({ type }: { type: string }): boolean {
  return problemTypes.includes(type);
}

export function isEnding({ type }: { type: string }): boolean {
  return endingTypes.includes(type);
}
