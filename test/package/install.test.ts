import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { sqliteBackup } from '../cli/fixtures.ts';
import { apiClient } from '../support/api.ts';
import { folderWith } from '../support/folder.ts';
import { freePort } from '../support/ports.ts';
import { startProcess } from '../support/processes.ts';
import { until } from '../support/wait.ts';

const root = join(import.meta.dirname, '../..');
const quietly = ['--prefer-offline', '--no-audit', '--no-fund'];

async function run(cwd, program, ...args) {
  return (await promisify(execFile)(program, args, { cwd })).stdout;
}

async function expectToVerify(command) {
  const folder = folderWith();
  const evidence = JSON.parse(await run(folder, command, 'verify', sqliteBackup(folder), '--json'));
  expect(evidence).toMatchObject({
    verdict: 'passed',
    sandbox: 'bubblewrap',
    facts: { tables: 1, totalRows: 3 },
  });
}

test('the packed package, installed in an empty folder, verifies a backup and runs a whole server', async () => {
  const folder = folderWith();
  await run(root, 'npm', 'pack', '--pack-destination', folder);
  const [tarball] = readdirSync(folder);
  await run(folder, 'npm', 'install', '--prefix', '.', '--offline', `./${tarball}`);
  const command = join(folder, 'node_modules/.bin/restoreproof');
  await expectToVerify(command);

  const port = await freePort();
  const token = 'rp_the-admin-token-of-a-test';
  const up = startProcess([command, 'up', '--data', join(folder, 'data'), '--port', String(port)], {
    RESTOREPROOF_ADMIN_TOKEN: token,
  });
  onTestFinished(() => up.kill('SIGTERM'));

  const api = apiClient(`http://127.0.0.1:${port}`, token);
  await until('the server', () => api.get('/readyz'));
  await api.apply({ plans: [{ name: 'a', source: { type: 'file', path: sqliteBackup(folder) } }] });
  expect((await api.run('a')).status).toBe('passed');
  expect(await api.get('/')).toContain('<script');
});

test('a global install from a Git URL verifies a backup', { timeout: 600_000 }, async () => {
  // A repository of the files as they are now, committed or not.
  const repository = folderWith();
  const files = await run(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0').filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(repository, file));
  }
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(
    repository,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-qm',
    'All',
  );

  const prefix = folderWith();
  await run(prefix, 'npm', 'install', '--global', '--prefix', prefix, ...quietly, `git+file://${repository}`);
  await expectToVerify(join(prefix, 'bin/restoreproof'));
});
