import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { rowsIn } from './table-script.ts';

const opening = 'SET row_security = off;\nCOPY public.t (a) FROM stdin;\n';
const closing = '\\.\n\n\n--\n-- PostgreSQL database dump complete\n--\n\n\\unrestrict abc\n\n';
const rows = 'a\\\\.\n\\N\n'.repeat(400);

describe.for([1, 7, 1024, 65_536])('in chunks of %i bytes', (size) => {
  async function read(script) {
    const chunks = script.match(new RegExp(`[^]{1,${size}}`, 'g')).map((chunk) => Buffer.from(chunk));
    return String(await buffer(rowsIn(Readable.from(chunks), opening.length)));
  }

  test.for(['', 'a\n', rows])('the rows come out whole (%#)', async (given) => {
    expect(await read(opening + given + closing)).toBe(given);
  });

  test.for([
    ['a statement after the rows', `${rows}${closing}DELETE FROM t;\n`],
    ['no closing mark', rows],
  ])('a script with %s is left to pg_restore', async ([, rest]) => {
    await expect(read(opening + rest)).rejects.toThrow(/rows/);
  });
});
