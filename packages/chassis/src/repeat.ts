import type { Logger } from './log.ts';
import type { Service } from './shutdown.ts';

/** Runs a duty now, and again after each pause. A failure is logged once, however long it lasts. */
export function repeat(name: string, pauseMs: number, log: Logger, duty: () => Promise<void>): Service {
  let timer: NodeJS.Timeout | undefined;
  let closed = false;
  let lastFailure: string | undefined;

  async function run(): Promise<void> {
    try {
      await duty();
      if (lastFailure) log.info(`${name} works again`);
      lastFailure = undefined;
    } catch (error) {
      const { message } = error as Error;
      if (message !== lastFailure && !closed)
        log.warn({ cause: message }, `${name} failed, and will be tried again`);
      lastFailure = message;
    }
    if (closed) return;
    timer = setTimeout(() => {
      running = run();
    }, pauseMs);
  }

  let running = run();

  return {
    async close() {
      closed = true;
      clearTimeout(timer);
      await running;
    },
  };
}
