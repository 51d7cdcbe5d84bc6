import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestIn } from './checksum.ts';

const runs = { seed: 20_261 };
const digests = fc
  .uint8Array({ minLength: 32, maxLength: 32 })
  .map((bytes) => Buffer.from(bytes).toString('hex'));
const names = fc.string({ unit: fc.constantFrom(...'ab.é *()=\\\n') }).map((middle) => `x${middle}z`);

function lineOf([name, digest], isTagged) {
  const escaped = name.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  return (
    (escaped === name ? '' : '\\') + (isTagged ? `SHA256 (${escaped}) = ${digest}` : `${digest}  ${escaped}`)
  );
}

test('every name in a list gets its own digest, however the list was saved', async () => {
  const lists = fc.uniqueArray(fc.tuple(names, digests), { selector: ([name]) => name });
  const property = fc.property(lists, fc.boolean(), fc.constantFrom('\n', '\r\n'), (list, isTagged, end) => {
    const text = `\ufeff${list.map((entry) => lineOf(entry, isTagged) + end).join('')}`;
    for (const [name, digest] of list) expect(digestIn(text, 'sha256', name, false)).toBe(digest);
    expect(digestIn(text, 'sha256', 'absent', false)).toBeUndefined();
  });
  await fc.assert(property, runs);
});

test("a backup's own checksum file counts under any name, and a digest of another length never does", async () => {
  const property = fc.property(names, digests, fc.boolean(), (name, digest, isTagged) => {
    const line = lineOf([name, digest], isTagged);
    expect(digestIn(line, 'sha256', 'renamed', true)).toBe(digest);
    expect(digestIn(line, 'md5', name, true)).toBeUndefined();
  });
  await fc.assert(property, runs);
});

test('namesakes in other folders are not guessed among', () => {
  const [a, b] = ['a', 'b'].map((digit) => digit.repeat(64));
  expect(digestIn(`${a}  /backups/shop`, 'sha256', 'shop', false)).toBe(a);
  expect(digestIn(`${a}  old/shop\n${b}  ./shop`, 'sha256', 'shop', false)).toBe(b);
  expect(digestIn(`${a}  monday/shop\n${b}  tuesday/shop`, 'sha256', 'shop', false)).toBeUndefined();
});
