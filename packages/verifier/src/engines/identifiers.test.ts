import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf, partsOf } from './identifiers.ts';

test('a key from the evidence reads back as the names that it was made of', async () => {
  const name = fc.string({ unit: fc.constantFrom('a', 'É', '1', '.', '"', '`', ' ', '\n'), minLength: 1 });
  const property = fc.property(fc.array(name, { minLength: 1, maxLength: 3 }), (path) => {
    expect(partsOf(keyOf(path))).toEqual(path);
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 300 });
});
