import { readdirSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { ciphers } from '../../packages/verifier/src/containers/ciphers.ts';
import { compressions as known } from '../../packages/verifier/src/containers/compressions.ts';
import { processesIn } from '../support/processes.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { cut, fileOf, flipped, folderOf, gzip, sha256, shop, tarOf, tool } from './backups.ts';
import { expectOrders, verify } from './command.ts';
import { expectContent, fetched, outcomeOf } from './fetching.ts';
import { secret } from './markers.ts';

const database = shop(300);

// No distribution has a program that writes snappy, which has its own tests.
const compressions = known.filter(({ name }) => name !== 'snappy');

function ageKey() {
  const identity = tool('age-keygen', []).toString();
  const recipient = /age1\w+/.exec(identity)[0];
  return { identity, encrypt: (input, ...options) => tool('age', ['-r', recipient, ...options], { input }) };
}

function gpgKey() {
  const home = folderOf();
  const options = ['--homedir', home, '--batch', '--pinentry-mode=loopback', '--passphrase', secret];
  // The agent would otherwise spend seconds on protecting the key.
  tool('gpg-agent', ['--homedir', home, '--daemon', '--s2k-count=65536'], { stdio: 'ignore' });
  const gpg = (args, input) => tool('gpg', [...options, '--s2k-count=65536', ...args], { input });
  gpg(['--quick-generate-key', 'backups', 'future-default']);
  return { home, gpg, privateKey: gpg(['--armor', '--export-secret-keys']).toString() };
}

describe.skipIf(lacksPrograms('gzip', 'zstd', 'xz', 'bzip2', 'lz4', 'age', 'gpg'))(
  'compressions and ciphers',
  () => {
    let age;
    let pgp;
    let environment;
    beforeAll(() => {
      age = ageKey();
      pgp = gpgKey();
      environment = { AGE_IDENTITY: age.identity, GPG_PRIVATE_KEY: pgp.privateKey, GPG_PASSPHRASE: secret };
    });

    function wrap(name, input) {
      if (name === 'age') return age.encrypt(input);
      if (name === 'gpg') return pgp.gpg(['--encrypt', '--recipient', 'backups'], input);
      return tool(name, [], { input });
    }

    // openssl has no checksum of its own, and so has its own tests.
    describe.each([...compressions, ...ciphers].filter(({ name }) => name !== 'openssl'))(
      '$name',
      ({ name }) => {
        test('restores a good backup, whatever its name says', async () => {
          const bytes = wrap(name, database);
          const evidence = await verify(fileOf(bytes, 'shop.sql.zip'), { environment });
          expectOrders(evidence, 300);
          expect(evidence.backup).toMatchObject({
            format: `sqlite+${name}`,
            sha256: sha256(bytes),
            bytes: bytes.length,
          });
        });

        test('fails one with a changed bit, or without its end', async () => {
          const bytes = wrap(name, database);
          for (const damaged of [flipped(bytes), cut(bytes), bytes.subarray(0, -1)]) {
            expect(await outcomeOf(fileOf(damaged), { environment })).toMatch(/^backup_(corrupt|truncated)$/);
          }
        });

        test('still checks the checksum file', async () => {
          const folder = folderOf({ shop: wrap(name, database), 'shop.sha256': sha256('another') });
          expect((await fetched(`${folder}/shop`, { environment })).failure.message).toContain('checksum');
        });
      },
    );

    test.each(compressions)(
      '$name reads every member, as parallel compressors write them',
      async ({ name }) => {
        const halves = [cut(database), database.subarray(cut(database).length)];
        await expectContent(fileOf(Buffer.concat(halves.map((half) => wrap(name, half)))), database);
      },
    );

    test.each(['gzip', 'xz', 'bzip2'])(
      '%s takes the zeros that pad a tape block, and hashes them too',
      async (name) => {
        const padded = Buffer.concat([wrap(name, database), Buffer.alloc(1024 * 1024)]);
        const { backup } = await expectContent(fileOf(padded), database);
        expect(backup.sha256).toBe(sha256(padded));
      },
    );

    test.each(compressions)('$name fails where other data follows', async ({ name }) => {
      const bytes = Buffer.concat([wrap(name, database), Buffer.from('-- another dump')]);
      expect(await outcomeOf(fileOf(bytes))).toMatch(/^backup_(corrupt|truncated)$/);
    });

    test.each(['gzip', 'bzip2'])('%s fails where a blanked block hides a later member', async (name) => {
      const bytes = Buffer.concat([wrap(name, database), Buffer.alloc(512), wrap(name, database)]);
      expect(await outcomeOf(fileOf(bytes))).toBe('backup_corrupt');
    });

    test('bzip2 keeps the zeros that are its own end', async () => {
      expect(wrap('bzip2', '').at(-1)).toBe(0);
      await expectContent(fileOf(Buffer.concat([wrap('bzip2', database), wrap('bzip2', '')])), database);
    });

    test('layers come off in any order, up to a limit', async () => {
      const layered = gzip(
        age.encrypt(wrap('zstd', tarOf({ 'shop.db.xz': wrap('xz', database) })), '--armor'),
      );
      const { backup } = await expectContent(fileOf(layered), database, { environment });
      expect(backup.format).toBe('sqlite+xz+tar+zstd+age+gzip');
      expect(await outcomeOf(fileOf([1, 2, 3, 4, 5, 6].reduce(gzip, database)))).toBe('format_unsupported');
    });

    test('keys also come from files, and GPG takes a passphrase alone', async () => {
      await expectContent(fileOf(wrap('age', database)), database, {
        environment: { AGE_IDENTITY_FILE: fileOf(age.identity.replaceAll('\n', '\r\n')) },
      });
      await expectContent(fileOf(wrap('gpg', database)), database, {
        environment: { GNUPGHOME: pgp.home, GPG_PASSPHRASE: secret },
      });
      await expectContent(fileOf(pgp.gpg(['--symmetric', '--armor'], database)), database, {
        environment: { GPG_PASSPHRASE: secret },
      });
    });

    test('a missing or wrong key is not blamed on the backup', async () => {
      const symmetric = pgp.gpg(['--symmetric'], database);
      const cases = [
        [wrap('age', database), {}],
        [wrap('age', database), { AGE_IDENTITY: ageKey().identity }],
        [wrap('age', database), { AGE_IDENTITY: secret }],
        [wrap('age', database), { AGE_IDENTITY_FILE: `${folderOf()}/absent` }],
        [wrap('gpg', database), {}],
        [wrap('gpg', database), { GPG_PRIVATE_KEY: secret }],
        [wrap('gpg', database), { ...environment, GPG_PASSPHRASE: `wrong-${secret}` }],
        [symmetric, {}],
        [symmetric, { GPG_PASSPHRASE: `wrong-${secret}` }],
        [tarOf({ 'shop.db.age': wrap('age', database) }), {}],
      ];
      const outcomes = [];
      for (const [bytes, keys] of cases) outcomes.push(await outcomeOf(fileOf(bytes), { environment: keys }));
      expect(outcomes).toEqual(cases.map(() => 'key_missing'));
    });

    test('no key and no agent outlasts the fetch', async () => {
      const { scratch } = await expectContent(fileOf(wrap('gpg', age.encrypt(database))), database, {
        environment,
      });
      expect(readdirSync(scratch)).toEqual(['backup-1']);
      await expect.poll(() => processesIn(scratch)).toEqual([]);
    });

    test('unpacking stops at the scratch limit', async () => {
      const bomb = wrap('zstd', Buffer.concat([database, Buffer.alloc(50_000_000)]));
      const { reason } = await verify([fileOf(bomb), '--scratch-limit', '1MB']);
      expect(reason).toMatchObject({
        code: 'scratch_full',
        message: expect.stringContaining('limit of 1 MB'),
      });
    });
  },
);
