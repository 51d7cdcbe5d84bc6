import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readHeader } from './header.ts';

const seeded = { seed: 20_260_101, numRuns: 300 };

const text = (value) => String.fromCharCode(value.length) + value;

function headerOf({ kind: [magic, product], version, seconds }) {
  const time = Buffer.alloc(4);
  time.writeUInt32LE(seconds);
  const fields = `\xfa${text(`${product}-ver`)}${text(version)}\xfa${text('ctime')}\xc2`;
  return Buffer.concat([Buffer.from(magic + fields, 'latin1'), time]);
}

const fields = fc.record({
  kind: fc.constantFrom(['REDIS0012', 'redis'], ['REDIS0011', 'valkey'], ['VALKEY080', 'valkey']),
  version: fc.tuple(fc.nat(999), fc.nat(999), fc.nat(99)).map((parts) => parts.join('.')),
  seconds: fc.integer({ min: 1, max: 2 ** 31 - 1 }),
});

test('reads the product, its version and the time, whatever follows', async () => {
  const property = fc.property(fields, fc.uint8Array(), (given, rest) => {
    expect(readHeader(Buffer.concat([headerOf(given), rest]))).toEqual({
      product: given.kind[1],
      serverVersion: given.version,
      madeAt: given.seconds * 1000,
      startsAppendOnlyFile: false,
    });
  });
  await fc.assert(property, seeded);
});

test('a header that is cut gives no time', async () => {
  const property = fc.property(fields.map(headerOf), fc.nat(), (header, at) => {
    expect(readHeader(header.subarray(0, at % header.length))?.madeAt).toBeUndefined();
  });
  await fc.assert(property, seeded);
});
