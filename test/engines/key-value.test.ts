import { chmodSync, cpSync, mkdirSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { findProgram } from '../support/requirements.ts';
import { backup, changed, changeOneByte, copyOf, lacksEngine } from './backups.ts';
import { cannotTell, fails, passes } from './verify.ts';

for (const engine of ['redis', 'valkey']) {
  describe.skipIf(lacksEngine(engine))(engine, () => {
    const made = (name) => backup(engine, name);

    test('a changed byte fails', async () => {
      expect(await fails(changed(await made('shop.rdb'), changeOneByte))).toMatch(
        /^backup_corrupt.*checksum/,
      );
    });

    test('keys that have expired since are reported', async () => {
      const { facts, warnings } = await passes(await made('expired.rdb'));
      expect(facts.rows.db0).toBe(200);
      expect(warnings).toEqual([expect.stringMatching(/expired.*: 1\./)]);
    });

    test('a file without a checksum is not proved undamaged', async () => {
      const path = changed(await made('shop.rdb'), (text) => text.slice(0, -8) + '\0'.repeat(8));
      expect((await passes(path)).notProved).toEqual([expect.stringContaining('rdbchecksum')]);
    });

    test('two joined files fail, and other data after the end is named', async () => {
      const followedBy = async (more) => changed(await made('shop.rdb'), (text) => text + more(text));
      expect(await fails(await followedBy(String))).toMatch(/^backup_corrupt.*joined/);
      const { warnings } = await passes(await followedBy(() => 'Transfer finished with success.\n'));
      expect(warnings).toEqual([expect.stringContaining('not read')]);
    });

    test('a format from a newer server asks for that server', async () => {
      const path = changed(await made('shop.rdb'), (text) => `${text.slice(0, 6)}999${text.slice(9)}`);
      expect(await cannotTell(path)).toMatch(/^version_mismatch/);
    });

    test('its age is that in the file, and not that of the copy', async () => {
      const path = copyOf(await made('shop.rdb'));
      const tomorrow = new Date(Date.now() + 86_400_000);
      utimesSync(path, tomorrow, tomorrow);
      expect(Date.parse((await passes(path)).backup.createdAt)).toBeLessThan(Date.now());
    });
  });
}

test.skipIf(lacksEngine('redis-module'))(
  "a module's type loads where the server comes with that module",
  async () => {
    const path = await backup('redis-module', 'counter.rdb');
    expect(await cannotTell(path)).toMatch(/^extension_missing.*a-counter/);

    const prefix = folderWith();
    chmodSync(prefix, 0o755);
    cpSync(join(dirname(path), 'counter.so'), join(prefix, 'lib/redis/modules/counter.so'));
    mkdirSync(join(prefix, 'bin'));
    symlinkSync(findProgram('redis-server'), join(prefix, 'bin/redis-server'));
    const environment = { PATH: `${prefix}/bin:${process.env.PATH}` };
    expect((await passes(path, undefined, { environment })).facts.rows).toEqual({ db0: 1 });
  },
);

describe.skipIf(lacksEngine('etcd'))('etcd', () => {
  const made = (name) => backup('etcd', name);

  test('a changed byte fails', async () => {
    expect(await fails(changed(await made('shop.db'), changeOneByte))).toMatch(/^backup_corrupt.*SHA-256/);
  });

  test('a copy of the live data file fails', async () => {
    expect(await fails(await made('live.db'))).toMatch(/^backup_truncated.*snapshot save/);
  });

  test('a snapshot with authentication on is not blamed', async () => {
    expect(await cannotTell(await made('guarded.db'))).toMatch(/^format_unsupported.*authentication/);
  });
});
