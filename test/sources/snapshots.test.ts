import { globSync, rmSync, truncateSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { lacksPrograms } from '../support/requirements.ts';
import { folderOf, gzip, sha256, shop } from './backups.ts';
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
      expect(await (await fetched(at(locked), { environment })).files()).toEqual(Object.keys(tree).sort());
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
      expect(await outcomeOf(at(copy), { environment })).toBe(type === 'borg' ? 'files' : 'backup_corrupt');
      expect(stateOf(copy)).toEqual(before);
    });

    test('needs its password', async () => {
      expect(await outcomeOf(at(path))).toBe('key_missing');
    });
  });
}
