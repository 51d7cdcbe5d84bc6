import { randomBytes } from 'node:crypto';
import { globSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { findProgram, lacksPrograms } from '../support/requirements.ts';
import { folderOf, gzip, sha256, shop, tool } from './backups.ts';
import { expectContent, fetched, outcomeOf } from './fetching.ts';
import * as borg from './stores/borg.ts';
import { copyOf, largestFileIn, stateOf } from './stores/folder-state.ts';
import * as restic from './stores/restic.ts';

const database = shop(300);
const tree = {
  'db/shop [1] é.db.gz': gzip(database),
  'db/stale.db': shop(1),
  'db/stale.db.sha256': sha256('other'),
  'www/index.html': 'home',
  'www/a\nb': 'text',
};

for (const [type, { needs, newRepository, lock }] of Object.entries({ restic, borg })) {
  describe.skipIf(lacksPrograms(...needs))(`a ${type} snapshot`, () => {
    let path;
    let environment;
    const at = (repository) => ({ type, repository });
    beforeAll(() => {
      const repository = newRepository();
      ({ path, environment } = repository);
      repository.save(folderOf(tree));
    });

    test('is read in full as files, while a backup job holds the lock', async () => {
      const locked = copyOf(path);
      await lock(locked);
      const before = stateOf(locked);
      expect(await (await fetched(at(locked), { environment, engine: 'files' })).files()).toEqual(
        Object.keys(tree).sort(),
      );
      expect(stateOf(locked)).toEqual(before);
    });

    test('gives up a dump inside it, and checks its checksum file', async () => {
      await expectContent(at(path), database, { environment, inside: '/db/shop [1] é.db.gz' });
      expect(await outcomeOf(at(path), { environment, inside: 'db/st*' })).toBe('backup_corrupt');
    });

    test('gives up a folder inside it', async () => {
      const result = await fetched(at(path), { environment, inside: 'www' });
      expect(await result.files()).toEqual(['www/a\nb', 'www/index.html']);
    });

    test('fails when its data is cut short, and nothing is repaired', async () => {
      const copy = copyOf(path);
      truncateSync(largestFileIn(copy), 1000);
      const before = stateOf(copy);
      expect(await outcomeOf(at(copy), { environment })).toBe('backup_corrupt');
      expect(stateOf(copy)).toEqual(before);
    });

    test('is not written to when its index is lost', async () => {
      const copy = copyOf(path);
      for (const index of globSync(`${copy}/{index/*,index.*}`)) rmSync(index);
      const before = stateOf(copy);
      // Borg can do without one.
      expect(await outcomeOf(at(copy), { environment, engine: 'files' })).toBe(
        type === 'borg' ? 'files' : 'backup_corrupt',
      );
      expect(stateOf(copy)).toEqual(before);
    });

    test('needs its password', async () => {
      expect(await outcomeOf(at(path))).toBe('key_missing');
    });
  });
}

/** A PATH on which the tool runs `cleanup` once, at the command that reads a snapshot's data. */
function interruptedBy(program, command, cleanup) {
  const folder = folderOf();
  const script = `#!/bin/bash
real=${findProgram(program)}
if [[ " $* " == *" ${command} "* ]] && mkdir ${folder}/once 2>/dev/null; then ${cleanup}; fi
exec $real "$@"`;
  writeFileSync(join(folder, program), script, { mode: 0o755 });
  return `${folder}:${process.env.PATH}`;
}

describe.skipIf(lacksPrograms('restic'))('a restic repository', () => {
  const [north, south] = [shop(1), shop(2)];

  test('with a snapshot for each database gives the newest that holds the path', async () => {
    const { path, environment, save } = restic.newRepository();
    const source = { type: 'restic', repository: path };
    const dumps = folderOf({ 'north.db': north, 'south.db': south });
    const [northFile, southFile] = [join(dumps, 'north.db'), join(dumps, 'south.db')];
    const west = folderOf({ 'west.db': database });
    save(west);
    for (const file of [northFile, southFile])
      tool('restic', ['-r', path, '--no-cache', 'backup', file], { environment });

    await expectContent(source, north, { environment, inside: northFile });
    await expectContent(source, north, { environment, inside: join(dumps, 'n*.db') });
    await expectContent(source, database, { environment, inside: 'west.db' });
    await expectContent({ ...source, paths: [northFile] }, north, { environment });
    expect(await outcomeOf(source, { environment, inside: 'east.db' })).toBe('no_backup');

    // The job's newest snapshot has lost the dump, and its older one is no stand-in.
    rmSync(join(west, 'west.db'));
    writeFileSync(join(west, 'job.log'), 'failed');
    save(west);
    expect(await outcomeOf(source, { environment, inside: 'west.db' })).toBe('no_backup');
  });

  test.for([
    ['loses the snapshot', '$real --no-cache forget --prune latest >/dev/null'],
    // What a reader meets whose index is from before the prune.
    [
      'has its data moved',
      'r=$RESTIC_REPOSITORY; mv $r/data $r/old; $real "$@"; code=$?; mv $r/old $r/data; exit $code',
    ],
  ])('that %s during a check is not called damaged', async ([, cleanup]) => {
    const { path, environment, save } = restic.newRepository();
    save(folderOf({ 'shop.db': database }));
    const PATH = interruptedBy('restic', 'dump', cleanup);
    const outcome = await outcomeOf(
      { type: 'restic', repository: path },
      { environment: { ...environment, PATH }, inside: 'shop.db' },
    );
    expect(outcome).toBe('source_changed');
  });
});

test.skipIf(lacksPrograms('borg'))(
  'a Borg repository that is compacted while it is read is not called damaged',
  async () => {
    const { path, environment, save } = borg.newRepository();
    tool('borg', ['config', path, 'max_segment_size', '200000'], { environment });
    const files = Array.from({ length: 80 }, (_, name) => [name, randomBytes(50_000)]);
    save(folderOf(Object.fromEntries(files)), 'old');
    save(folderOf(Object.fromEntries(files.filter(([name]) => name % 2))), 'new');

    // Borg waits at a full pipe, with the index that it has loaded.
    const job = 'env -u BORG_CACHE_DIR -u BORG_SECURITY_DIR $real';
    const compact = `${job} delete ${path}::old; ${job} compact --threshold 0 ${path}`;
    const PATH = interruptedBy(
      'borg',
      'export-tar',
      `set -o pipefail; $real "$@" | { head -c 512; ${compact}; cat; }; exit`,
    );
    const source = { type: 'borg', repository: path, archive: 'new' };
    expect(await outcomeOf(source, { environment: { ...environment, PATH } })).toBe('source_changed');
  },
);
