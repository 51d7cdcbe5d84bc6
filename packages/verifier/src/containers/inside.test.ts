import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { InsideFinder } from './inside.ts';

test('the last finished match wins, in whatever order and spelling the archive lists it', async () => {
  const days = fc.uniqueArray(fc.integer({ min: 10, max: 99 }), { minLength: 1 });
  const property = fc.property(
    days,
    fc.constantFrom('', '/', './'),
    fc.constantFrom('', '/toc'),
    (list, start, end) => {
      const finder = new InsideFinder('/db/*');
      for (const day of list) {
        expect(finder.see(`${start}db/${day}${end}`)).toBe(true);
        expect(finder.see(`${start}db/${day}.partial${end}`)).toBe(false);
        expect(finder.see(`${start}www/${day}${end}`)).toBe(false);
      }
      expect(finder.found()).toBe(`db/${Math.max(...list)}`);
    },
  );
  await fc.assert(property, { seed: 20_261 });
});
