import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../../../../../test/support/folder.ts';
import { inFiles } from './row-files.ts';

describe.for([2, 7, 64, 4096])('in chunks of %i bytes', (size) => {
  function filesOf(rows) {
    const chunks = (rows.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []).map((chunk) => Buffer.from(chunk));
    return Array.fromAsync(inFiles(Readable.from(chunks), folderWith(), 100), (file) =>
      readFileSync(file, 'utf8'),
    );
  }

  test('rows are cut only between rows, and none is lost', async () => {
    const row = '1\ta line break \\\nwithin a row, and C:\\\\.\n';
    const rows = row.repeat(500);
    const files = await filesOf(rows);

    expect(files.join('')).toBe(rows);
    expect(files.length).toBeGreaterThan(3);
    for (const file of files) expect(file.replaceAll(row, '')).toBe('');
    for (const file of files.slice(0, -1)) expect(file.length).toBeGreaterThanOrEqual(100);
  });

  test('a table without rows still gets its COPY', async () => {
    expect(await filesOf('')).toEqual(['']);
  });

  test.for(['2\r\n', '2\0\n', '\\.\n', '2\\.\n', '22\\.\n', '2\\\\\\.\n', '22\\\\\\.\n'])(
    'rows with %j among them are left to one COPY',
    async (row) => {
      await expect(filesOf(`${'1\n'.repeat(60)}${row}3\n`)).rejects.toThrow('one COPY');
    },
  );
});
