import { expect, test } from 'vitest';
import { exactTime, isRecoveryTarget } from './recovery-target.ts';

test.for([
  ['2026-03-01T04:30:00Z', '2026-03-01T04:30:00.000000Z'],
  ['2026-03-01 04:30:00.123456+00', '2026-03-01T04:30:00.123456Z'],
  ['2026-03-01 00:10:00.5+05:30', '2026-02-28T18:40:00.500000Z'],
  ['2026-03-01 04:30:00 -0800', '2026-03-01T12:30:00.000000Z'],
  ['2026-03-01 04:30 UTC', '2026-03-01T04:30:00.000000Z'],
])('%s is %s', ([text, time]) => {
  expect(exactTime(text)).toBe(time);
});

test.for([
  '2026-03-01 04:30:00',
  '2026-03-01',
  '2026-02-30T00:00:00Z',
  '2026-03-01 04:30 CST',
  'yesterday',
  '',
])('"%s" is no target', (text) => {
  expect(isRecoveryTarget(text)).toBe(false);
});
