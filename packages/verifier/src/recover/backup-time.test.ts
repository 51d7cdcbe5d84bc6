import { expect, test } from 'vitest';
import { backupTime } from './backup-time.ts';

const hour = 3_600_000;
const now = 1000 * hour;

test.for([
  ['a fresh copy of an old backup is old', { own: 100 * hour, stored: now }, 100 * hour],
  [
    'a clock east of Greenwich makes none newer',
    { own: 509 * hour, zoneUnknown: true, stored: 500 * hour },
    500 * hour,
  ],
  ['a time in the future is not believed', { own: 2 * now, stored: 500 * hour }, 500 * hour],
  ['a time that cannot be read is not used', { own: Number.NaN, stored: 500 * hour }, 500 * hour],
])('%s', ([, times, expected]) => {
  expect(backupTime({ ...times, now })).toBe(expected);
});
