import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { compress, textOf } from './compression.ts';

test.for([0, 30, 500, 20_000])('a row with %i tables is plain gzip, and no larger than usual', (count) => {
  const text = JSON.stringify(Array.from({ length: count }, (_, number) => `público.table_${number}`));
  const stored = compress(text);

  expect(gunzipSync(stored).toString()).toBe(text);
  expect(stored.length).toBeLessThan(1.1 * gzipSync(text).length);
  for (const bytes of [stored, gzipSync(text), Buffer.from(text)]) expect(textOf(bytes)).toBe(text);
});
