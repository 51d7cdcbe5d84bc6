import type { Storage } from '@restoreproof/chassis/state/storage';
import { Store } from '@restoreproof/chassis/state/store';
import type { Transaction, World } from '@restoreproof/chassis/state/transaction';

/** A channel has a delivery to make now. */
export interface Effect {
  channel: string;
}

export type ReporterStore = Store<Effect>;
export type ReporterTransaction = Transaction<Effect>;

interface Options {
  storage: Storage;
  world?: World;
  /** Hears of each delivery as soon as it is stored, so that nothing polls between an event and its message. */
  onDue(project: string, channel: string): void;
}

export function createStore({ storage, world, onDue }: Options): ReporterStore {
  return new Store<Effect>({
    storage,
    world,
    async finish(tx) {
      for (const channel of new Set(tx.effects.map((effect) => effect.channel))) {
        tx.afterCommit(() => onDue(tx.project, channel));
      }
    },
  });
}
