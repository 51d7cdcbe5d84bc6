// Holds, commands and deadlines on a local worker.
import { existsSync, globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { heldPlan, sqlitePlans } from '../support/example-plans.ts';
import { processesIn } from '../support/processes.ts';
import { startSystem } from '../support/system.ts';

let system;
let api;
let plans;

const workloads = () => join(system.directory, 'workloads');
const found = (name) => globSync(join(workloads(), '*/*/*', name));
const shell = (script) => ({ command: { name: 'smoke', run: ['sh', '-c', script] } });
const hold = async (plan, keep) => api.post('checks?wait=90s', { plan, keep });

beforeEach(async () => {
  system = await startSystem();
  api = system.api;
  plans = sqlitePlans(system.directory);
});
afterEach(async () => {
  // A hold outlives its executor.
  for (const file of found('process.json')) {
    const { pid } = JSON.parse(readFileSync(file, 'utf8'));
    if (existsSync(`/proc/${pid}`)) process.kill(-pid, 'SIGKILL');
  }
  await system.stop();
});

test('a failed check is held, entered and released, and its rows reach nobody else', async () => {
  const executor = await system.startExecutor({ local: { allowCommands: true, maxKeep: '1h' } });
  const assert = [shell('sqlite3 "$SQLITE_DATABASE" "select note from orders where id = 7"; exit 1')];
  const keep = { for: '30d', when: 'failed' };
  await api.apply({
    plans: [
      { ...plans.good, keep },
      { ...plans.good, name: 'smoke', assert, keep },
    ],
  });
  expect((await api.run('good')).executions).toMatchObject([{ hold: null }]);

  const check = await hold('smoke');
  expect(check).toMatchObject({ status: 'failed', executions: [{ state: 'held' }] });
  expect(Date.parse(check.heldUntil) - Date.parse(check.finishedAt)).toBeLessThanOrEqual(3_600_000);
  expect((await api.get('workers/local')).slots).toMatchObject([{ checkId: check.id, state: 'held' }]);
  expect((await api.get('plans/smoke')).health).toBe('failing');
  await executor.restart();

  expect(
    await system.cli(['checks', 'shell', check.id], { input: 'select count(*) from orders;' }),
  ).toMatchObject({
    code: 0,
    stdout: '500\n',
    stderr: expect.stringContaining('The output of smoke ends with:\norder number 7'),
  });
  expect(JSON.stringify(check) + executor.output() + system.scheduler.output()).not.toContain('order number');

  const open = system.cli(['checks', 'shell', check.id, '--exec', 'touch "$HOME/entered"; exec sleep 600']);
  await expect.poll(() => found('scratch/work/entered')).toHaveLength(1);
  expect((await system.cli(['checks', 'release', check.id])).code).toBe(0);
  expect(await open).toMatchObject({ code: 3, stderr: expect.stringContaining('The hold has ended') });

  expect(await api.settled(check.id)).toMatchObject({
    status: 'failed',
    heldUntil: null,
    executions: [{ hold: { ending: 'released' } }],
  });
  expect(await system.cli(['checks', 'shell', check.id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('someone released it'),
  });
  expect(found('')).toEqual([]);
  await expect.poll(() => processesIn(workloads())).toEqual([]);
});

test('a hold ends at its time with the scheduler and the executor both dead', async () => {
  const executor = await system.startExecutor();
  await api.apply({ plans: [plans.good] });
  const { id } = JSON.parse((await system.cli(['run', 'good', '--keep', '5s', '--json'])).stdout);
  await expect.poll(() => found('hold.json')).toHaveLength(1);
  await Promise.all([executor.kill(), system.scheduler.kill()]);
  const { until } = JSON.parse(readFileSync(found('hold.json')[0], 'utf8'));

  await expect.poll(() => [...processesIn(workloads()), ...found('scratch')]).toEqual([]);
  expect(Date.now()).toBeGreaterThan(until - 1000);

  await system.scheduler.restart();
  await executor.restart();
  expect((await api.settled(id)).status).toBe('passed');
});

test('a hold gives way to a check that would else wait past its queueTimeout', async () => {
  await system.startExecutor({ capacity: 1 });
  await api.apply({ plans: [plans.good, { ...plans.good, name: 'urgent', queueTimeout: '1m' }] });
  const { id } = await hold('good', '1h');

  expect((await api.run('urgent')).status).toBe('passed');
  expect((await api.settled(id)).executions).toMatchObject([{ hold: { ending: 'gave_way' } }]);
});

test('a worker runs commands only if it allows them, and shows them only its own folders', async () => {
  const app = join(system.directory, 'app');
  mkdirSync(join(app, 'secrets'), { recursive: true });
  writeFileSync(join(app, 'secrets/password'), 'secret');
  writeFileSync(join(app, 'check.sh'), 'test ! -e secrets/password && ! grep -q rp_worker token');
  const inFolder = (name, directory) => ({
    ...plans.good,
    name,
    assert: [{ command: { run: ['sh', 'check.sh'], directory } }],
  });
  await api.apply({ plans: [inFolder('inside', app), inFolder('outside', system.directory)] });

  const strict = await system.startExecutor();
  expect((await api.run('inside')).reason).toMatchObject({
    code: 'plan_refused',
    remedy: expect.stringContaining('allowCommands'),
  });
  await strict.kill('SIGTERM');

  const { RESTOREPROOF_WORKER_TOKEN: token, ...environment } = await system.addHttpsWorker('lenient');
  writeFileSync(join(app, 'token'), token);
  await system.startExecutor(
    { local: { allowCommands: true, commandFolders: ['app'], secrets: 'app/secrets' } },
    { environment: { ...environment, RESTOREPROOF_WORKER_TOKEN_FILE: join(app, 'token') } },
  );
  expect((await api.run('inside')).status).toBe('passed');
  expect((await api.run('outside')).reason).toMatchObject({
    code: 'plan_refused',
    remedy: expect.stringContaining('commandFolders'),
  });
});

test('the executor ends a frozen verifier at its timeout, and no worker is blamed', async () => {
  await system.startExecutor();
  await api.apply({ plans: [{ ...heldPlan(system.directory, 'endless'), timeout: '8s' }] });
  const id = await api.enqueue('endless');
  await expect.poll(() => found('progress.json')).toHaveLength(1);
  process.kill(Number(JSON.parse(readFileSync(found('process.json')[0], 'utf8')).pid), 'SIGSTOP');

  expect(await api.settled(id)).toMatchObject({
    status: 'infrastructure_error',
    attempts: 1,
    reason: { code: 'timeout', message: expect.stringContaining('the executor ended it') },
  });
  await expect.poll(() => processesIn(workloads())).toEqual([]);
});
