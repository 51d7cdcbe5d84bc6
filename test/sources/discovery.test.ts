// What a backup is gets decided before anything is copied.
import { randomBytes } from 'node:crypto';
import { linkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cut, fileOf, folderOf, gzip, shop, tarOf, tool } from './backups.ts';
import { expectContent, fetched, outcomeOf } from './fetching.ts';

const newest = shop(9);
const scratchLimit = 3 * newest.length;
const ten = (file) => Object.fromEntries(Array.from({ length: 10 }, (_, day) => file(day)));

describe.each([
  ['a folder', folderOf],
  ['an archive', (files) => fileOf(gzip(tarOf(files)))],
])('of %s', (_, holding) => {
  test('only the backup that is picked takes scratch space', async () => {
    const older = shop(8);
    const backups = ten((day) => [`shop-${day}.db`, day === 9 ? newest : older]);
    await expectContent(holding(backups), newest, { inside: 'shop-*.db', scratchLimit });
  });

  test('plain files take none', async () => {
    const photos = ten((day) => [
      `photos/${day}.jpg`,
      Buffer.concat([Buffer.from('ffd8', 'hex'), randomBytes(scratchLimit)]),
    ]);
    expect(await (await fetched(holding(photos), { scratchLimit })).files()).toEqual(Object.keys(photos));
  });

  test("a database's log is fetched with it, and no other's", async () => {
    const files = { 'a.db': shop(1), 'a.db-wal': 'a', 'b.db': newest, 'b.db-wal': 'b' };
    expect((await fetched(holding(files), { inside: '*.db' })).logs()).toEqual(['b']);
  });
});

test('of a name that was archived twice, the later is taken', async () => {
  const [archive, folder] = [fileOf(tarOf({ 'shop.db': shop(1) })), folderOf({ 'shop.db': newest })];
  tool('tar', ['--append', '--file', archive, './shop.db'], { cwd: folder });
  await expectContent(archive, newest);
});

test('a hard link gives the bytes of its original', async () => {
  const folder = folderOf();
  writeFileSync(join(folder, 'shop-1.db'), newest);
  linkSync(join(folder, 'shop-1.db'), join(folder, 'shop-2.db'));
  const archive = fileOf(tool('tar', ['--create', 'shop-1.db', 'shop-2.db'], { cwd: folder }));
  await expectContent(archive, newest, { inside: 'shop-*.db' });
});

test('a stream that is no backup is not inflated to its end, where this one is cut', async () => {
  const noise = gzip(Buffer.alloc(100 * 1024 * 1024, 'noise'));
  expect(await outcomeOf(fileOf(cut(noise)))).toBe('backup_unrecognised');
});
