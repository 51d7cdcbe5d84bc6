import type { Logger } from '@restoreproof/service-kit/log';
import type { ClockAndIds, Storage } from '@restoreproof/service-kit/state';
import { Store } from '@restoreproof/service-kit/state';
import { dispatch } from '../engine/dispatch.ts';
import { noteWorstMembers } from '../engine/fleet-health.ts';
import { type Effect, fillOutbox } from '../engine/outbox.ts';
import type { OutboxEntry } from './tables.ts';

export type SchedulerStore = Store<Effect>;

interface Options {
  storage: Storage;
  log: Logger;
  clockAndIds?: ClockAndIds;
  /** Hears of each message as soon as it is stored, so that nothing polls between a request and its start. */
  onOutboxEntry(project: string, entry: OutboxEntry): void;
}

/** Every transaction ends by filling free slots, so no path can forget to. */
export function createStore({ storage, log, clockAndIds, onOutboxEntry }: Options): SchedulerStore {
  return new Store<Effect>({
    storage,
    clockAndIds,
    async finish(transaction) {
      const { project } = transaction;
      await noteWorstMembers(transaction);
      const dispatched = await transaction.attempt(dispatch);
      if (dispatched.status === 'rejected') {
        transaction.afterCommit(() =>
          log.error({ project, err: dispatched.reason }, 'could not hand out checks'),
        );
      }

      for (const entry of await fillOutbox(transaction))
        transaction.afterCommit(() => onOutboxEntry(project, entry));
    },
  });
}
