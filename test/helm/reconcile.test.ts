import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { folderWith } from '../support/folder.ts';
import { freePort } from '../support/ports.ts';
import { program, startProcess } from '../support/processes.ts';
import { startSystem } from '../support/system.ts';

const plan = { name: 'orders', source: { type: 'file', path: '/backups/orders.sql' } };
const fileOf = (plans) => JSON.stringify({ version: 1, plans });

let system;
beforeAll(async () => {
  system = await startSystem();
});
afterAll(() => system?.stop());

const apiOf = (project) => apiClient(system.url, system.token, project);

async function reconcile(project, plans, { flags = [], environment = {} } = {}) {
  const cwd = folderWith({ 'plans.yaml': fileOf(plans) });
  const args = ['-f', 'plans.yaml', '--project', project, '--revision', '7', '--termination-log', 'last'];
  const result = await system.cli(['reconcile', ...args, ...flags], { cwd, environment });
  return { ...result, terminationMessage: readFileSync(join(cwd, 'last'), 'utf8') };
}

test('keeps a refusal on the server until the next success', async () => {
  const api = apiOf('refused');
  expect((await api.send('GET', 'last-apply')).status).toBe(404);

  const failed = await reconcile('refused', [{ ...plan, notify: ['nobody'] }]);
  expect(failed.code).toBe(2);
  expect(failed.stderr).toMatch(/^FATAL POST \/v1\/projects\/refused\/apply got 4\d\d: .*"nobody".*\n$/);
  expect(failed.terminationMessage).toBe(failed.stderr.trimEnd());
  expect(await api.get('last-apply')).toMatchObject({
    status: 'failed',
    revision: '7',
    message: failed.terminationMessage,
  });

  expect((await reconcile('refused', [plan])).code).toBe(0);
  expect(await api.get('last-apply')).toMatchObject({
    status: 'succeeded',
    message: 'Applied: 1 created, 0 updated, 0 removed, 0 unchanged.',
  });
});

test('puts many mistakes on one line that fits a termination message', async () => {
  const plans = Array.from({ length: 50 }, (_, index) => ({
    ...plan,
    name: `p${index}`,
    ['語'.repeat(90)]: 1,
  }));
  const { code, stderr, terminationMessage } = await reconcile('mistaken', plans);

  expect(code).toBe(2);
  expect(stderr).toMatch(/^FATAL POST \S+ was not sent: plans\.yaml:1: plans\[0\].*…\n$/);
  expect(Buffer.byteLength(terminationMessage)).toBeLessThanOrEqual(4096);
  expect((await apiOf('mistaken').get('last-apply')).message).toBe(terminationMessage);
});

test('removes a plan only with --prune, and otherwise names it', async () => {
  await reconcile('pruned', [plan]);
  expect((await reconcile('pruned', [])).stdout).toContain('kept since prune is off: plan orders');
  expect((await reconcile('pruned', [], { flags: ['--prune'] })).stdout).toContain('1 removed');
  expect((await apiOf('pruned').get('plans')).items).toEqual([]);
});

test('gives up on a server that never comes', async () => {
  const environment = { RESTOREPROOF_URL: `http://127.0.0.1:${await freePort()}` };
  const { code, terminationMessage } = await reconcile('away', [plan], {
    flags: ['--wait', '1s'],
    environment,
  });

  expect(code).toBe(3);
  expect(terminationMessage).toMatch(
    /^FATAL POST \S+\/apply got no answer: Gave up after 1s\..*ECONNREFUSED/,
  );
});

test('lets no viewer record an outcome', async () => {
  const { token } = await system.api.post('tokens', { name: 'viewer', role: 'viewer' });
  const outcome = { owner: 'default', revision: '1', status: 'succeeded', message: '' };
  expect((await apiClient(system.url, token).send('PUT', 'last-apply', outcome)).status).toBe(403);
});

test('waits for the server, and then for a changed token', async () => {
  const folder = folderWith({ 'plans.yaml': fileOf([plan]), token: 'an old token\n' });
  const tokenFile = join(folder, 'token');
  await system.scheduler.kill();

  const args = ['-f', folder, '--project', 'patient', '--revision', '1', '--token-file', tokenFile];
  const job = startProcess([program, 'reconcile', ...args], { RESTOREPROOF_URL: system.url });
  onTestFinished(() => job.kill());
  await expect.poll(job.output).toContain('Cannot reach the server');

  await system.scheduler.restart();
  await expect.poll(job.output).toContain('The token is unknown');

  writeFileSync(tokenFile, `${system.token}\n`);
  await expect.poll(job.output).toContain('Applied: 1 created');
});
