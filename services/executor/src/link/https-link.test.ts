import { expect, test } from 'vitest';
import { nextWaitMs } from './https-link.ts';

test.for([
  ['falls well below the limit of a proxy that ends a poll', 20_000, 6000, 3000],
  ['is halved when a poll vanishes without a word', 20_000, 25_000, 10_000],
  ['stays when the scheduler refuses at once', 20_000, 3, 20_000],
  ['never falls below a second', 1200, 1100, 1000],
  ['grows slowly while polls work', 3000, undefined, 3050],
  ['never passes its limit', 20_000, undefined, 20_000],
])('the wait for commands %s', ([, waitMs, failedAfterMs, next]) => {
  expect(nextWaitMs(waitMs, failedAfterMs)).toBe(next);
});
