import { expect, test } from 'vitest';
import { compareRows, describeChange } from './row-counts.ts';

const changes = (now, before) =>
  compareRows(now, before).map((count) => [count.table, describeChange(count)]);

test('tables that are gone come first, then the largest losses', () => {
  const before = { audit: 10, customers: 1000, orders: 1000, users: 50, zones: 3 };
  const now = { audit: 10, carts: 4, customers: 990, orders: 0, users: 75 };

  expect(changes(now, before)).toEqual([
    ['zones', 'Table is gone'],
    ['orders', '−1,000 (100%)'],
    ['customers', '−10 (1%)'],
    ['audit', 'Same'],
    ['carts', 'New table'],
    ['users', '+25 (50%)'],
  ]);
});

test('a table that keeps a row has not lost 100%', () => {
  expect(changes({ orders: 1 }, { orders: 100_000 })).toEqual([['orders', '−99,999 (99.9%)']]);
});

test('a table that was empty grows by no percentage', () => {
  expect(changes({ orders: 5 }, { orders: 0 })).toEqual([['orders', '+5']]);
});

test("a table's name can be that of an object's property", () => {
  expect(changes({ constructor: 5 }, {})).toEqual([['constructor', 'New table']]);
});
