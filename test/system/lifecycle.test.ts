import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { heldPlan, letGo, sqlitePlans, untilEvidence } from '../support/example-plans.ts';
import { processesIn } from '../support/processes.ts';
import { startSystem } from '../support/system.ts';

let system;
let api;
let executor;
let plans;

const workloads = () => join(system.directory, 'workloads', 'default', 'local');
const running = (id) => api.untilRead(`checks/${id}`, ({ status }) => status === 'running');

async function expectNothingLeft() {
  expect((await api.get('workers/local')).slots).toEqual([]);
  expect(await readdir(workloads())).toEqual([]);
  await expect.poll(() => processesIn(workloads())).toEqual([]);
}

beforeEach(async () => {
  system = await startSystem({ environment: { RESTOREPROOF_SILENCE_GRACE: '1s' } });
  api = system.api;
  plans = sqlitePlans(system.directory);
  executor = await system.startExecutor({ capacity: 1 });
});
afterEach(() => system.stop());

test('a good backup passes and a broken one fails, each with its timeline', async () => {
  await api.apply({ plans: [plans.good, plans.broken] });
  const [good, broken] = await Promise.all([api.run('good'), api.run('broken')]);

  expect(good).toMatchObject({ status: 'passed', attempts: 1, evidence: { sandbox: 'bubblewrap' } });
  expect(Object.values(good.evidence.facts.rows)).toEqual([500]);
  expect(good.timeline.map(({ state }) => state)).toEqual([
    ...['queued', 'starting', 'reserved', 'started', 'running'],
    ...['report_stored', 'cleanup_approved', 'passed', 'released'],
  ]);
  expect(broken).toMatchObject({ status: 'failed', attempts: 1 });
  expect((await api.get('plans')).items.map(({ health }) => health)).toEqual(['failing', 'proven']);
  await expectNothingLeft();
});

test('a cancel ends a restore, and gives its slot to the check that waited for it', async () => {
  await api.apply({ plans: [plans.good, heldPlan(system.directory, 'endless')] });
  const endless = await api.enqueue('endless');
  await api.untilRead(`checks/${endless}`, ({ progress }) => progress?.phase === 'restore');
  const next = await api.post('checks', { plan: 'good' });
  expect(next.waiting.code).toBe('workers_busy');

  await api.post(`checks/${endless}/cancel`);
  expect(await api.settled(endless)).toMatchObject({
    status: 'cancelled',
    executions: [{ report: 'stopped' }],
  });
  expect((await api.settled(next.id)).status).toBe('passed');
  await expectNothingLeft();
});

test('a restore outlives its executor, and the next one finds it', async () => {
  await api.apply({ plans: [heldPlan(system.directory)] });
  const id = await api.enqueue('held');
  await running(id);
  await executor.restart();
  await letGo(system.directory);

  expect(await api.settled(id)).toMatchObject({ status: 'passed', attempts: 1 });
  await expectNothingLeft();
});

test('a verifier that is killed is tried once more, and never blamed on the backup', async () => {
  await api.apply({ plans: [{ ...heldPlan(system.directory, 'endless'), backoff: '10ms' }] });
  const id = await api.enqueue('endless');

  for (const attempt of [1, 2]) {
    await api.untilRead(
      `checks/${id}`,
      ({ status, attempts }) => status === 'running' && attempts === attempt,
    );
    const verifier = processesIn(workloads()).find(({ command }) => command.includes('verifier.js local'));
    process.kill(verifier.pid, 'SIGKILL');
  }
  expect(await api.settled(id)).toMatchObject({
    status: 'infrastructure_error',
    attempts: 2,
    reason: { code: 'workload_lost' },
  });
  await expectNothingLeft();
});

test('a silent worker keeps its slot, its check ends without a verdict on the backup, and late evidence is kept', async () => {
  await api.apply({ plans: [{ ...heldPlan(system.directory, 'endless'), timeout: '15s' }] });
  await executor.kill('SIGTERM');
  executor = await system.startExecutor({ capacity: 1, heartbeat: '2s' });
  const id = await api.enqueue('endless');
  await running(id);
  await executor.kill();

  const ended = await api.get(`checks/${id}?wait=90s`);
  expect(ended).toMatchObject({ status: 'infrastructure_error', reason: { code: 'worker_silent' } });
  expect((await api.untilRead('workers/local', ({ online }) => !online)).slots).toHaveLength(1);

  await untilEvidence(system.directory);
  await executor.restart();
  expect(await api.settled(id)).toMatchObject({
    reason: { code: 'worker_silent' },
    evidence: null,
    lateEvidence: { reason: { code: 'timeout' } },
  });
  await expectNothingLeft();
});

test("a plan that the worker's configuration refuses is not retried", async () => {
  await api.apply({ plans: [{ ...plans.good, source: { ...plans.good.source, secret: 'vault' } }] });

  expect(await api.run('good')).toMatchObject({
    status: 'infrastructure_error',
    attempts: 1,
    reason: { code: 'plan_refused', remedy: expect.stringContaining('local.secrets') },
  });
});

test("retention removes old checks, and keeps a plan's last pass", async () => {
  await api.apply({ plans: [plans.good] });
  await api.run('good');
  const lastPass = await api.run('good');
  await system.startScheduler({ RESTOREPROOF_RETENTION: '500ms' });

  const { items } = await api.untilRead('checks', (page) => page.items.length < 2);
  expect(items).toMatchObject([{ id: lastPass.id }]);
  expect((await api.get(`checks/${lastPass.id}`)).evidence).toEqual(lastPass.evidence);
});
