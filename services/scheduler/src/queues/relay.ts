import { RowChange } from '@restoreproof/chassis/state/row-change';
import { entryId, sortableTime } from '@restoreproof/chassis/state/table';
import type { CommandMessage } from '@restoreproof/workflows/messages/commands';
import type { EventMessage } from '@restoreproof/workflows/messages/events';
import type { SchedulerStore } from '../state/store.ts';
import { index, type Letter, outbox } from '../state/tables.ts';

/** Long enough for the scheduler that wrote a letter to have sent it, if that scheduler is alive. */
const abandonedAfterMs = 1500;
/** By then the answer to a heartbeat has told the worker the same, or the worker is gone. */
const commandLifeMs = 60_000;
const pageSize = 200;

export interface Post {
  toReporter(message: EventMessage, id: string): Promise<void>;
  toWorker(project: string, worker: string, message: CommandMessage, id: string): Promise<void>;
}

/** Moves letters from the outbox to their queues. A crash between the two steps sends one twice. */
export class Relay {
  readonly #store: SchedulerStore;
  readonly #post: Post;
  readonly #underWay = new Set<string>();

  constructor(store: SchedulerStore, post: Post) {
    this.#store = store;
    this.#post = post;
  }

  /** Whatever fails here stays in the outbox for `sweep`. */
  async forward(project: string, letter: Letter): Promise<void> {
    if (this.#underWay.has(letter.id)) return;
    this.#underWay.add(letter.id);
    try {
      await this.#send(project, letter);
      await this.#store.storage.writeAside(
        project,
        new RowChange(outbox, letter.id, letter, undefined).writes(),
      );
    } finally {
      this.#underWay.delete(letter.id);
    }
  }

  /** Forwards what a dead scheduler, or an outage, left behind. It does not wait for a queue that hangs. */
  async sweep(project: string, onFailure: (error: Error) => void): Promise<void> {
    const rows = this.#store.read(project);
    const before = sortableTime(this.#store.world.now() - abandonedAfterMs);
    const entries = await rows.range(index.outbox, { before, limit: pageSize + this.#underWay.size });
    const ids = entries.map(entryId).filter((id) => !this.#underWay.has(id));

    for (const letter of await rows.getMany(outbox, ids)) this.forward(project, letter).catch(onFailure);
  }

  async #send(project: string, letter: Letter): Promise<void> {
    if (letter.to === 'reporter') return this.#post.toReporter(letter.message, letter.id);
    if (this.#store.world.now() - letter.at > commandLifeMs) return;
    return this.#post.toWorker(project, letter.worker, letter.message, letter.id);
  }
}
