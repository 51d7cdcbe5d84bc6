import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { unwrap } from './unwrap.ts';

/** From python-snappy's StreamCompressor, which Barman uses: one compressed frame, and one plain. */
const stream = Buffer.from(
  'ff060000734e61507059002000000a559f9b90030c726f7720fe0400fe0400fe0400fe0400fe0400fe04002e0400010700005a4ac85c656e64',
  'hex',
);

const opened = async (bytes) => text((await unwrap(Readable.from([bytes]), '')).chunks);

test('reads what Barman writes', async () => {
  expect(await opened(stream)).toBe(`${'row '.repeat(100)}end`);
});

test('notices a changed byte and a cut', async () => {
  const changed = Buffer.concat([stream.subarray(0, -1), Buffer.from('x')]);
  await expect(opened(changed)).rejects.toMatchObject({ code: 'backup_corrupt' });
  await expect(opened(stream.subarray(0, -1))).rejects.toMatchObject({ code: 'backup_truncated' });
});

test('reads joined streams, and notices other data after them', async () => {
  expect(await opened(Buffer.concat([stream, stream]))).toBe(`${'row '.repeat(100)}end`.repeat(2));
  const followed = Buffer.concat([stream, Buffer.from('-- another dump')]);
  await expect(opened(followed)).rejects.toMatchObject({ code: 'backup_truncated' });
});
