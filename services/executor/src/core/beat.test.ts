import { expect, test } from 'vitest';
import { nextBeat } from './beat.ts';

const beats = Array.from({ length: 200 }, (_, worker) => nextBeat(0, 10_000, `nonce-${worker}`));

test('sessions that began together spread over the period, and none waits longer than it', () => {
  const bySecond = Map.groupBy(beats, (at) => Math.ceil(at / 1000));

  expect([...bySecond.keys()].sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(Math.max(...bySecond.values().map(({ length }) => length))).toBeLessThan(40);
});

test('a heartbeat that was late does not move the next one', () => {
  expect(nextBeat(beats[0] + 150, 10_000, 'nonce-0')).toBe(beats[0] + 10_000);
});
