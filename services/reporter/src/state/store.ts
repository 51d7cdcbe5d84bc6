import type { ClockAndIds, Storage, Transaction } from '@restoreproof/service-kit/state';
import { Store } from '@restoreproof/service-kit/state';

/** A channel has a delivery to make now. */
export interface Effect {
  channel: string;
}

export type ReporterStore = Store<Effect>;
export type ReporterTransaction = Transaction<Effect>;

interface Options {
  storage: Storage;
  clockAndIds?: ClockAndIds;
  /** Hears of each delivery as soon as it is stored, so that nothing polls between an event and its message. */
  onDue(project: string, channel: string): void;
}

export function createStore({ storage, clockAndIds, onDue }: Options): ReporterStore {
  return new Store<Effect>({
    storage,
    clockAndIds,
    async finish(tx) {
      for (const channel of new Set(tx.effects.map((effect) => effect.channel))) {
        tx.afterCommit(() => onDue(tx.project, channel));
      }
    },
  });
}
