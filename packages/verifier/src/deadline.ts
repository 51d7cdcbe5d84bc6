import { durationMs } from '@restoreproof/workflows/units';
import { Problem } from './problem.ts';

const longestTimer = 2 ** 31 - 1;

/** Aborts, with the problem as its reason, when the attempt's time is up. */
export function deadline(timeout: string, startedAt: number): AbortSignal {
  const controller = new AbortController();
  const problem = new Problem('timeout', `The check did not finish within its timeout of ${timeout}.`);
  const remaining = startedAt + durationMs(timeout) - Date.now();
  setTimeout(() => controller.abort(problem), Math.min(Math.max(remaining, 0), longestTimer)).unref();
  return controller.signal;
}

/** Stops waiting for `work`, which may hang on a store or a program, once `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    work.then(resolve, reject);
  });
}
