import { expect, test } from 'vitest';
import { chainOf } from './chain.ts';

const backup = (name, from, to, endedAt = to) => ({
  name,
  isIncrement: from > 0,
  from: BigInt(from),
  to: BigInt(to),
  endedAt,
});
const namesIn = (...backups) => chainOf(backups).map(({ name }) => name);

test('the newest backup is put on its bases, whatever their names', () => {
  const older = [backup('a', 0, 5), backup('b', 5, 8)];
  expect(namesIn(...older, backup('x', 20, 30), backup('z', 0, 10), backup('y', 10, 20))).toEqual([
    'z',
    'y',
    'x',
  ]);
});

test('a differential backup needs none of those between it and the full one', () => {
  expect(namesIn(backup('full', 0, 10), backup('mon', 10, 20), backup('tue', 10, 30))).toEqual([
    'full',
    'tue',
  ]);
});

test("of an idle server's increments, the latest counts", () => {
  const idle = [backup('tue', 10, 10, 12), backup('mon', 10, 10, 11)];
  expect(namesIn(...idle, backup('sun', 0, 10))).toEqual(['sun', 'tue']);
});
