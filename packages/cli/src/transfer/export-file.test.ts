import { Readable } from 'node:stream';
import { exportFormat } from '@restoreproof/workflows/api';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { exportLinesOf } from './export-file.ts';

const seeded = { seed: 20_260_101, numRuns: 200 };

const header = { format: exportFormat, version: 1, release: '1', exportedAt: '2026-01-01T00:00:00.000Z' };
const text = fc.string({ unit: fc.constantFrom(...'a"\\\n\r}é日😀') });
const rows = fc.array(text.map((name) => ({ project: 'default', table: 'plans', row: { name } })));

const linesOf = (given) => [header, ...given, { rows: given.length }].map((value) => JSON.stringify(value));
const read = (...chunks) => Array.fromAsync(exportLinesOf(Readable.from(chunks)));

test('gives back every row, wherever its bytes are split', async () => {
  const property = fc.asyncProperty(rows, fc.nat(), fc.constantFrom('\n', '\r\n'), async (given, at, end) => {
    const bytes = Buffer.from(linesOf(given).join(end));
    const split = at % bytes.length;
    const lines = await read(bytes.subarray(0, split), bytes.subarray(split));

    expect(lines.filter(({ kind }) => kind === 'row').map(({ value }) => value)).toEqual(given);
  });
  await fc.assert(property, seeded);
});

test('refuses an export that is cut anywhere, or has lost any one line', async () => {
  const property = fc.asyncProperty(rows.map(linesOf), fc.nat(), async (lines, at) => {
    const whole = lines.join('\n');
    await expect(read(whole.slice(0, at % whole.length))).rejects.toThrow();
    await expect(read(lines.toSpliced(at % lines.length, 1).join('\n'))).rejects.toThrow();
  });
  await fc.assert(property, seeded);
});
