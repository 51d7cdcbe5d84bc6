import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTime } from './queries.ts';

test('a time reads the same in every way that engines print it', async () => {
  const property = fc.property(fc.integer({ min: 2e8, max: 4e9 }), (seconds) => {
    const local = (hours) => new Date((seconds + hours * 3600) * 1000).toISOString().slice(0, 19);
    const spellings = [
      `${local(0)}Z`,
      local(0).replace('T', ' '),
      `${local(2).replace('T', ' ')}.000000+02`,
      `${local(-5.5)}-05:30`,
      `${local(1)} +0100`,
      ...['', '000', '000000', '000000000'].map((zeros) => `${seconds}${zeros}`),
    ];
    for (const spelling of spellings) expect(parseTime(spelling), spelling).toBeCloseTo(seconds * 1000, 0);
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 200 });
});

test.for(['', '200', 'infinity', '0000-00-00 00:00:00', 'yesterday'])('%j is no time', (value) => {
  expect(parseTime(value)).toBeNaN();
});
