import { expect, test } from 'vitest';
import { watchListening } from './listening.ts';

/** How many seconds after the world has been like this for a minute a worker's silence is believed again. */
async function secondsOfDoubtAfter(trouble) {
  const usual = { connected: true, writable: true, looking: true };
  let world = { ...usual, ...trouble };
  let now = 0;
  const hasBeenListening = watchListening({
    isConnected: () => world.connected,
    tryWrite: async () => world.writable || Promise.reject(new Error('OOM')),
    now: () => now,
  });

  while (now < 60_000) {
    now += 1000;
    if (world.looking) await hasBeenListening().catch((error) => expect(error.message).toBe('OOM'));
  }
  world = usual;
  do now += 1000;
  while (!(await hasBeenListening()));
  return now / 1000 - 60;
}

test.each([
  ['no trouble', {}, 1],
  ['an outage of Redis', { connected: false, writable: false }, 8],
  ['a stop of this process', { looking: false }, 9],
  ['refused writes', { writable: false }, 20],
])('the doubt after %s', async (_name, trouble, seconds) => {
  expect(await secondsOfDoubtAfter(trouble)).toBe(seconds);
});
