// What goes wrong with the machine is never the backup's fault.
import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { program } from '../support/processes.ts';
import { findProgram } from '../support/requirements.ts';
import { backup, changed, fileWith, lacksEngine } from './backups.ts';
import { cannotTell } from './verify.ts';

/** The reason that `verify` gives on this machine, once bubblewrap has changed it by these mounts. */
async function reasonWith(mounts, args) {
  const command = [process.execPath, program, 'verify', '--json', ...args];
  const run = promisify(execFile)('bwrap', ['--dev-bind', '/', '/', ...mounts, ...command]);
  const { code, stdout } = await run.catch((error) => error);
  const { verdict, reason } = JSON.parse(stdout);
  expect([verdict, code], reason?.message).toEqual(['infrastructure_error', 3]);
  return `${reason.code}: ${reason.message}`;
}

function reasonOnDisk(megabytes, args) {
  const scratch = folderWith();
  const disk = ['--size', `${megabytes * 2 ** 20}`, '--tmpfs', scratch];
  return reasonWith(disk, [...args, '--scratch', scratch, '--scratch-limit', '1TB']);
}

const endless = 'WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers)';

describe.skipIf(['postgres', 'mariadb', 'sqlite', 'etcd'].some(lacksEngine))('a full disk', () => {
  test('while PostgreSQL loads', async () => {
    const path = fileWith(`CREATE TABLE big AS ${endless} SELECT repeat('x', 1000) FROM numbers;`);
    expect(await reasonOnDisk(100, [path, '--engine', 'postgres'])).toMatch(/^scratch_full/);
  });

  test('while SQLite loads', async () => {
    const path = fileWith(`CREATE TABLE big AS ${endless} SELECT zeroblob(1000) FROM numbers;`);
    expect(await reasonOnDisk(5, [path, '--engine', 'sqlite'])).toMatch(/^scratch_full/);
  });

  test.for([
    ['postgres', 'shop.dump'],
    ['mariadb', 'shop.sql'],
    ['etcd', 'shop.db'],
  ])('before %s has started', async ([engine, name]) => {
    expect(await reasonOnDisk(5, [await backup(engine, name)])).toMatch(/^scratch_full/);
  });
});

test.skipIf(lacksEngine('valkey'))('a missing program is named', async () => {
  const hidden = ['--ro-bind', '/dev/null', realpathSync(findProgram('valkey-server'))];
  const reason = await reasonWith(hidden, [await backup('valkey', 'shop.rdb')]);
  expect(reason).toMatch(/^program_missing.*valkey-server/);
});

test.skipIf(lacksEngine('sqlite'))('a restore that outlasts its timeout is stopped', async () => {
  const path = changed(await backup('sqlite', 'shop.sql'), (text) =>
    text.replace('COMMIT;', `${endless} SELECT count(*) FROM numbers;\nCOMMIT;`),
  );
  expect(await cannotTell(path, { timeout: '2s' })).toMatch(/^timeout/);
});
