import type { DeliveryView } from '@restoreproof/workflows/api';
import { type DeliveryRecord, deliveredAt } from '@restoreproof/workflows/records';
import { timestamp } from '@restoreproof/workflows/units';
import { wordingOf } from '@restoreproof/workflows/wording';
import { optionalTimestamp } from './time.ts';

export function deliveryView(delivery: DeliveryRecord): DeliveryView {
  const { id, channel, status, notification, attempts, lastError } = delivery;
  return {
    id,
    channel,
    status,
    summary: wordingOf(notification).title,
    notification,
    attempts,
    lastError,
    createdAt: timestamp(delivery.createdAt),
    nextAttemptAt: optionalTimestamp(delivery.dueAt),
    finishedAt: optionalTimestamp(delivery.finishedAt),
    deliveredAt: optionalTimestamp(deliveredAt(delivery)),
    supersededBy: delivery.next ?? null,
  };
}
