import { channels } from '@restoreproof/service-kit/state';
import type { Digest } from '@restoreproof/workflows/api';
import { nextTick } from '@restoreproof/workflows/schedule';
import { digestScheduleOf } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import type { SchedulerTransaction } from '../engine/outbox.ts';
import type { SchedulerStore } from '../state/store.ts';
import { digestTimes } from '../state/tables.ts';
import { gatherDigest } from './gather.ts';

/** Since the channel's last one, and for a week if it has had none. */
export async function digestUntilNow(
  store: SchedulerStore,
  project: string,
  channel: string,
): Promise<Digest> {
  const rows = store.read(project);
  const to = store.clockAndIds.now();
  const { lastAt = to - durationMs('1w') } = (await rows.get(digestTimes, channel)) ?? {};
  return gatherDigest(rows, channel, { from: lastAt, to });
}

/** Gives the id of its delivery. */
export function sendDigest(tx: SchedulerTransaction, data: Digest): string {
  const deliveryId = tx.newId();
  tx.emit({ type: 'event', occurrence: { type: 'digest', deliveryId, data } });
  return deliveryId;
}

/** However many schedulers run, and however many ticks they missed, a tick makes one digest. */
export async function sendDueDigests(store: SchedulerStore, project: string): Promise<void> {
  const rows = store.read(project);
  for (const { definition } of await rows.all(channels)) {
    const schedule = digestScheduleOf(definition);
    if (!schedule) continue;

    const { name: channel } = definition;
    const before = await rows.get(digestTimes, channel);
    const isKnown = before?.schedule === JSON.stringify(schedule);
    if (isKnown && store.clockAndIds.now() < (before.nextAt ?? Infinity)) continue;

    const digest = isKnown ? await digestUntilNow(store, project, channel) : undefined;
    await store.transact(project, async (tx) => {
      const stored = await tx.get(digestTimes, channel);
      if (stored?.nextAt !== before?.nextAt) return;
      if (digest) sendDigest(tx, digest);
      const lastAt = digest ? Date.parse(digest.to) : stored?.lastAt;
      tx.put(digestTimes, {
        channel,
        schedule: JSON.stringify(schedule),
        nextAt: nextTick(schedule, tx.now),
        lastAt,
      });
    });
  }
}
