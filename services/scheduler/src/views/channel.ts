import type { Reader } from '@restoreproof/chassis/state/reader';
import { channelStatuses, reporterIndex } from '@restoreproof/chassis/state/reporter-tables';
import type { ChannelRow } from '@restoreproof/chassis/state/shared-tables';
import { startingWith } from '@restoreproof/chassis/state/storage';
import type { ChannelView } from '@restoreproof/workflows/api/channel';
import type { DeliveryStatus } from '@restoreproof/workflows/api/delivery';
import { type Channel, eventsOf } from '@restoreproof/workflows/schemas/channel';
import { timestamp } from '@restoreproof/workflows/schemas/quantities';
import { optionalTimestamp } from './time.ts';

/** Takes the reporter's rows. */
export async function channelView(rows: Reader, { definition, owner }: ChannelRow): Promise<ChannelView> {
  const { name, type } = definition;
  const count = (status: DeliveryStatus) =>
    rows.count(reporterIndex.deliveriesByChannelAndStatus, startingWith(`${name} ${status}`));
  const [status, pending, undelivered] = await Promise.all([
    rows.get(channelStatuses, name),
    count('pending'),
    count('undelivered'),
  ]);

  return {
    name,
    type,
    target: targetOf(definition),
    events: eventsOf(definition),
    owner,
    state: status ? (status.failing ? 'failing' : 'working') : 'unused',
    lastDeliveredAt: optionalTimestamp(status?.lastDeliveredAt),
    lastError: status?.lastError ? { ...status.lastError, at: timestamp(status.lastError.at) } : null,
    pending,
    undelivered,
  };
}

/** A URL's path is often its secret. */
function targetOf(channel: Channel): string {
  if (channel.type === 'email') return [channel.to].flat().join(', ');
  const { url } = channel;
  if (url === undefined) return 'PagerDuty';
  if (typeof url === 'string') return new URL(url).host;
  return 'env' in url ? `variable ${url.env}` : `file ${url.file}`;
}
