import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { durationMs, formatDuration, sizeBytes } from '../units.ts';
import { durationSchema, sizeSchema } from './quantities.ts';

const seeded = { seed: 20_260_101 };

test.each([
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['1d 12h', 129_600_000],
  ['1.5h', 5_400_000],
  ['250ms', 250],
])('the duration %s is %d ms', (text, milliseconds) => {
  expect(durationMs(durationSchema.parse(text))).toBe(milliseconds);
});

test.each([36, '36', '0s', '-1h', '1M', '1,5h', '11000d'])('the duration %o is refused', (input) => {
  expect(durationSchema.safeParse(input).error.issues[0].message).toMatch(/^Expected a duration/);
});

test('a duration that was written for people reads back, less only its small units', async () => {
  const property = fc.property(fc.integer({ min: 1, max: 2 ** 36 }), (milliseconds) => {
    const read = durationMs(durationSchema.parse(formatDuration(milliseconds)));
    expect(read).toBeLessThanOrEqual(milliseconds);
    expect(milliseconds - read).toBeLessThan(Math.max(1000, milliseconds / 24));
  });
  await fc.assert(property, seeded);
});

test('a size counts in thousands, and with an i in 1024s', async () => {
  const units = fc.constantFrom(
    ['kB', 1e3],
    ['MB', 1e6],
    [' GB', 1e9],
    ['Ki', 2 ** 10],
    ['GiB', 2 ** 30],
    ['B', 1],
  );
  const property = fc.property(fc.nat(10_000), units, (amount, [unit, bytes]) => {
    expect(sizeBytes(sizeSchema.parse(`${amount}${unit}`))).toBe(amount * bytes);
  });
  await fc.assert(property, seeded);
});
