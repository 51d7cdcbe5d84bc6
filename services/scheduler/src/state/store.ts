import type { Logger } from '@restoreproof/chassis/log';
import type { Storage } from '@restoreproof/chassis/state/storage';
import { Store } from '@restoreproof/chassis/state/store';
import type { World } from '@restoreproof/chassis/state/transaction';
import { dispatch } from '../engine/dispatch.ts';
import { type Effect, fillOutbox } from '../engine/outbox.ts';
import type { Letter } from './tables.ts';

export type SchedulerStore = Store<Effect>;

interface Options {
  storage: Storage;
  log: Logger;
  world?: World;
  /** Hears of each message as soon as it is stored, so that nothing polls between a request and its start. */
  onLetter(project: string, letter: Letter): void;
}

/** Every transaction ends by filling free slots, so no path can forget to. */
export function createStore({ storage, log, world, onLetter }: Options): SchedulerStore {
  return new Store<Effect>({
    storage,
    world,
    async finish(transaction) {
      const { project } = transaction;
      const dispatched = await transaction.attempt(dispatch);
      if (dispatched.status === 'rejected') {
        transaction.afterCommit(() =>
          log.error({ project, err: dispatched.reason }, 'could not hand out checks'),
        );
      }

      for (const letter of await fillOutbox(transaction))
        transaction.afterCommit(() => onLetter(project, letter));
    },
  });
}
