import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { createSite, floorOnly, postgresPlan } from './site.ts';

const cluster = inject('cluster');

describe.skipIf(!cluster)('one right verdict, and nothing left behind', () => {
  let site;
  let system;
  let api;
  let executor;

  beforeAll(async () => {
    [site, system] = await Promise.all([createSite(cluster), startSystem()]);
    api = system.api;
    const identity = await system.addWorker('fra');
    executor = await system.startExecutor({
      identity,
      heartbeat: '1s',
      runtime: 'kubernetes',
      kubernetes: site.settings,
    });
    await api.apply({ version: 1, plans: [postgresPlan('held', 'held.sql')] });
  });

  afterEach(async () => {
    expect(await site.contents()).toEqual(floorOnly);
  });

  afterAll(async () => {
    await system?.stop();
    await site?.remove();
  });

  /** A check that is in the middle of its restore, by the progress that reached it. */
  async function restoring() {
    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ progress }) => progress?.phase === 'restore');
    return { id, pod: await site.startedPod(`restoreproof.dev/check=${id}`) };
  }

  const restoreEnded = () =>
    until(
      'the restore to end',
      async () => (await site.objects('pods')).find(({ status }) => status.phase === 'Succeeded'),
      { intervalMs: 300 },
    );

  const passedWhole = { status: 'passed', attempts: 1, evidence: { facts: { complete: true, tables: 2 } } };

  test('the executor is killed mid-restore, and adopts its Job on return', async () => {
    const { id, pod } = await restoring();
    await executor.restart();
    await site.letGo(pod);

    expect(await api.settled(id)).toMatchObject(passedWhole);
  });

  test('the scheduler is stopped while a Job finishes, and the evidence waits for it', async () => {
    const { id, pod } = await restoring();
    await system.scheduler.kill('SIGTERM');
    await site.letGo(pod);
    const { metadata } = await restoreEnded();
    expect(metadata.finalizers).toContain('restoreproof.dev/evidence');
    expect(metadata.deletionTimestamp).toBeUndefined();
    await system.scheduler.restart();

    expect(await api.settled(id)).toMatchObject(passedWhole);
  });

  test('a finished Pod is deleted while the executor is down, and its verdict stands without the log', async () => {
    const { id, pod } = await restoring();
    await executor.kill();
    await site.letGo(pod);
    await restoreEnded();
    await site.kubectl(['delete', 'pod', pod.metadata.name, '--wait=false']);
    const log = () => site.kubectl(['logs', pod.metadata.name, '--container', 'restore']).catch(() => '');
    await until('the log to go', async () => !(await log()).includes('evidence'), { intervalMs: 300 });
    await executor.restart();

    expect(await api.settled(id)).toMatchObject({
      status: 'passed',
      attempts: 1,
      evidence: { facts: { complete: false, tables: 2, totalRows: 2100 } },
    });
  });

  test('a Pod is deleted by hand, and the check passes at its second attempt', async () => {
    const { id, pod } = await restoring();
    await site.kubectl(['delete', 'pod', pod.metadata.name, '--wait=false']);
    const { executions } = await api.untilRead(`checks/${id}`, ({ attempts }) => attempts === 2);
    await site.letGo(await site.startedPod(`restoreproof.dev/execution=${executions[1].id}`));

    expect(await api.settled(id)).toMatchObject({
      status: 'passed',
      executions: [
        { report: 'lost', reason: { code: 'workload_lost', message: expect.stringContaining('deleted') } },
        { report: 'evidence' },
      ],
    });
  });

  test('a Pod is evicted, and the reason says so', async () => {
    await api.apply({ version: 1, plans: [postgresPlan('once', 'held.sql', { attempts: 1 })] });
    const id = await api.enqueue('once');
    const { name } = (await site.startedPod(`restoreproof.dev/check=${id}`)).metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    await site.kubectl(
      ['create', '--raw', `/api/v1/namespaces/${site.namespace}/pods/${name}/eviction`, '-f', '-'],
      eviction,
    );

    expect(await api.settled(id)).toMatchObject({
      status: 'infrastructure_error',
      reason: { code: 'workload_lost', message: expect.stringContaining('EvictionByEvictionAPI') },
    });
  });

  test('a check is cancelled before its Pod exists, while it shows the quota that holds it back', async () => {
    const metadata = { name: 'no-pods' };
    await site.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard: { pods: 0 } } });
    await site.kubectl(['wait', '--for', 'jsonpath={.status.hard.pods}=0', 'resourcequota/no-pods']);
    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ waiting }) => /exceeded quota: no-pods/.test(waiting?.message));
    expect(await site.objects('pods')).toEqual([]);
    await api.post(`checks/${id}/cancel`);
    const check = await api.settled(id);
    await site.kubectl(['delete', 'resourcequota', 'no-pods']);

    expect(check).toMatchObject({
      status: 'cancelled',
      executions: [{ report: 'stopped', startedAt: null }],
    });
  });

  test('a check is cancelled while its Pod runs', async () => {
    const { id } = await restoring();
    await api.post(`checks/${id}/cancel`);

    expect(await api.settled(id)).toMatchObject({
      status: 'cancelled',
      evidence: null,
      executions: [{ report: 'stopped' }],
    });
  });
});
