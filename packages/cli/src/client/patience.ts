import { setTimeout } from 'node:timers/promises';
import { ApiError } from './errors.ts';

const pauseMs = 1000;

/** Repeats a harmless request while the server is away, as it is during an upgrade, for `limitMs` at most. */
export async function patiently<Result>(
  limitMs: number,
  request: () => Promise<Result>,
  onTrouble?: (error: ApiError) => void,
): Promise<Result> {
  const until = Date.now() + limitMs;
  while (true) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof ApiError && error.isPassing) || Date.now() >= until) throw error;
      onTrouble?.(error);
      await setTimeout(pauseMs);
    }
  }
}
