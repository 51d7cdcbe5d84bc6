import { EventEmitter } from 'node:events';
import type { OutboxEntry } from '../state/tables.ts';

/** How often a waiting request looks for a verdict that another scheduler stored. */
const lookAgainMs = 250;

/** Wakes the requests that wait for a check, when this scheduler stores its verdict. */
export class VerdictWatch {
  readonly #verdicts = new EventEmitter().setMaxListeners(0);

  notice(entry: OutboxEntry): void {
    if (entry.to !== 'reporter') return;
    for (const event of entry.message.events) {
      if (event.type === 'check.finished') this.#verdicts.emit(event.data.id);
    }
  }

  /** Resolves when the check is worth reading again. */
  next(checkId: string): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#verdicts.off(checkId, wake);
        resolve();
      };
      const timer = setTimeout(wake, lookAgainMs);
      this.#verdicts.on(checkId, wake);
    });
  }
}
