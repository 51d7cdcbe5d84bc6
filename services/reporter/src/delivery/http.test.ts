import { expect, test } from 'vitest';
import { retryAfterMs } from './http.ts';

test.for([
  ['120', 120_000],
  ['Sun, 01 Mar 2026 00:00:30 GMT', 30_000],
  ['Sat, 28 Feb 2026 00:00:00 GMT', undefined],
  ['soon', undefined],
  [undefined, undefined],
])('Retry-After: %s', ([header, expected]) => {
  expect(retryAfterMs(header, Date.parse('2026-03-01'))).toBe(expected);
});
