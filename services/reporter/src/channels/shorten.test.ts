import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortenAll } from './shorten.ts';

test('texts are cut to fit, between characters, and a short one stays whole', async () => {
  const texts = fc.array(fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }), { maxLength: 6 });
  const property = fc.property(texts, (given) => {
    const shortened = shortenAll([...given, 'The remedy.'], 200);
    expect(Buffer.byteLength(shortened.join(''))).toBeLessThanOrEqual(200);
    expect(shortened.every((text) => text.isWellFormed())).toBe(true);
    expect(shortened.at(-1)).toBe('The remedy.');
  });
  await fc.assert(property, { seed: 20_260_101 });
});
