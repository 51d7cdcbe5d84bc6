import { channels } from '@restoreproof/service-kit/state';
import { pingPeriodMs } from '@restoreproof/workflows/schemas';
import type { SchedulerStore } from './state/store.ts';

/** A ping takes the way of every event, so it stops when the scheduler, Redis or the reporter does. */
export function pingDuty(store: SchedulerStore, project: string): () => Promise<void> {
  const askedAt = new Map<string, number>();

  return async () => {
    const now = store.clockAndIds.now();
    for (const { definition: channel } of await store.read(project).all(channels)) {
      if (channel.type !== 'ping' || now < (askedAt.get(channel.name) ?? 0) + pingPeriodMs(channel)) continue;

      await store.transact(project, async (tx) =>
        tx.emit({ type: 'event', occurrence: { type: 'channel.ping', data: { channel: channel.name } } }),
      );
      askedAt.set(channel.name, now);
    }
  };
}
