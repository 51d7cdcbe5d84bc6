import { readFile, writeFile } from 'node:fs/promises';
import { kubernetesSettingsSchema } from '@restoreproof/executor/kubernetes-settings';
import { randomId } from '@restoreproof/service-kit/ids';
import { commandQueue, observationQueue } from '@restoreproof/service-kit/queue-names';
import { planSchema } from '@restoreproof/workflows/schemas';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { executionWorkload } from '../../services/executor/src/kubernetes/execution-workload.ts';
import { jobOf } from '../../services/executor/src/kubernetes/manifests.ts';
import { jobNamespaceRules } from '../../services/executor/src/kubernetes/prerequisites.ts';
import { evidenceOf } from '../fakes/evidence.ts';
import { startLink } from '../support/link.ts';
import { spawnRedis } from '../support/redis.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { createSite, floorOnly, postgresPlan, slowly } from './site.ts';

const cluster = inject('cluster');

describe.skipIf(!cluster)('one right verdict, and nothing left behind', { timeout: 300_000 }, () => {
  let site;
  let system;
  let api;
  let executor;
  let redis;
  let link;

  beforeAll(async () => {
    redis = await spawnRedis();
    [site, system, link] = await Promise.all([
      createSite(cluster),
      startSystem({ redis }),
      startLink(redis.port),
    ]);
    api = system.api;
    const identity = await system.addWorker('fra');
    await writeFile(identity, (await readFile(identity, 'utf8')).replace(`:${redis.port}`, `:${link.port}`));
    executor = await system.startExecutor({
      identity,
      heartbeat: '1s',
      runtime: 'kubernetes',
      kubernetes: site.settings,
    });
    await api.apply({ plans: [postgresPlan('held', 'held.sql')] });
  });

  afterEach(async () => {
    expect(await site.contents()).toEqual(floorOnly);
  });

  afterAll(async () => {
    await system?.stop();
    link?.stop();
    await redis?.stop();
    await site?.remove();
  });

  /** A check that is in the middle of its restore, by the progress that reached it. */
  async function restoring() {
    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ progress }) => progress?.phase === 'restore', slowly);
    return { id, pod: await site.startedPod(`restoreproof.dev/check=${id}`) };
  }

  const restoreEnded = () =>
    until(
      'the restore to end',
      async () => (await site.objects('pods')).find(({ status }) => status.phase === 'Succeeded'),
      slowly,
    );

  const passedWhole = { status: 'passed', attempts: 1, evidence: { facts: { complete: true, tables: 2 } } };

  /** As a create that timed out leaves it, when it lands after all. */
  async function createOrphan() {
    const context = {
      owner: { project: 'default', worker: 'fra' },
      settings: kubernetesSettingsSchema.parse(site.settings),
    };
    const plan = planSchema.parse(postgresPlan('orphan', 'held.sql'));
    const assignment = { executionId: randomId(), checkId: randomId(), attempt: 1, plan };
    await site.create(jobOf(executionWorkload(assignment, context), context, new Date()));
  }

  test('the executor is killed mid-restore, and on return adopts its Job and sweeps an orphan', async () => {
    const { id, pod } = await restoring();
    await executor.kill();
    await createOrphan();
    await executor.restart();
    await until('the sweep', async () => (await site.objects('jobs')).length === 1, slowly);
    await site.letGo(pod);

    expect(await api.settled(id, slowly)).toMatchObject(passedWhole);
  });

  test('the executor is cut off from Redis: its Job goes on, and it gets no new work', async () => {
    const { id, pod } = await restoring();
    link.cut();
    await site.letGo(pod);
    await api.untilRead('workers/fra', ({ online }) => !online);
    const next = await api.enqueue('held');
    await restoreEnded();
    expect(await api.post(`checks/${next}/cancel`)).toMatchObject({ attempts: 0 });
    expect(await api.get(`checks/${id}`)).toMatchObject({ status: 'running' });
    link.mend();

    expect(await api.settled(id, slowly)).toMatchObject(passedWhole);
  });

  test("another worker's credentials can neither read nor forge the messages of a check", async (context) => {
    const { id, pod } = await restoring();
    const { redisUrl } = (await api.post('workers', { name: 'ams' })).identity;
    const connection = new Redis(redisUrl, { retryStrategy: () => null });
    context.onTestFinished(() => connection.disconnect());
    const queueOf = ({ name, prefix }) => new Queue(name, { prefix, connection }).on('error', () => {});

    const fra = { project: 'default', worker: 'fra' };
    const executionId = pod.metadata.labels['restoreproof.dev/execution'];
    const report = { type: 'evidence', evidence: evidenceOf('failed') };
    const forged = { schemaVersion: 1, epoch: 1, observations: [{ type: 'report', executionId, report }] };
    const refusal = /NOPERM|no permissions|can't access/i;
    await expect(queueOf(commandQueue(fra)).getJobs()).rejects.toThrow(refusal);
    await expect(queueOf(observationQueue(fra)).getJobs()).rejects.toThrow(refusal);
    await expect(queueOf(observationQueue(fra)).add('message', forged)).rejects.toThrow(refusal);
    await site.letGo(pod);

    expect(await api.settled(id, slowly)).toMatchObject(passedWhole);
  });

  test('the scheduler is stopped while a Job finishes, and the evidence waits for it', async () => {
    const { id, pod } = await restoring();
    await system.scheduler.kill('SIGTERM');
    await site.letGo(pod);
    const { metadata } = await restoreEnded();
    expect(metadata.finalizers).toContain('restoreproof.dev/evidence');
    expect(metadata.deletionTimestamp).toBeUndefined();
    await system.scheduler.restart();

    expect(await api.settled(id, slowly)).toMatchObject(passedWhole);
  });

  test('a finished Pod is deleted while the executor is down, and its verdict stands without the log', async (context) => {
    const { id, pod } = await restoring();
    await executor.kill();
    await site.letGo(pod);
    await restoreEnded();
    await site.kubectl(['delete', 'pod', pod.metadata.name, '--wait=false']);
    // A node drops a deleted Pod's log when it sees fit. Without the right to read it, it is gone for certain.
    const grant = (rules) =>
      site.kubectl(['patch', 'role', 'executor', '--type', 'merge', '-p', JSON.stringify({ rules })]);
    await grant(jobNamespaceRules.filter(({ resources }) => !resources.includes('pods/log')));
    context.onTestFinished(() => grant(jobNamespaceRules));
    await executor.restart();

    expect(await api.settled(id, slowly)).toMatchObject({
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

    expect(await api.settled(id, slowly)).toMatchObject({
      status: 'passed',
      executions: [
        { report: 'lost', reason: { code: 'workload_lost', message: expect.stringContaining('deleted') } },
        { report: 'evidence' },
      ],
    });
  });

  test('a Pod is evicted, and the reason says so', async () => {
    await api.apply({ plans: [postgresPlan('once', 'held.sql', { attempts: 1 })] });
    const id = await api.enqueue('once');
    const { name } = (await site.startedPod(`restoreproof.dev/check=${id}`)).metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    await site.kubectl(
      ['create', '--raw', `/api/v1/namespaces/${site.namespace}/pods/${name}/eviction`, '-f', '-'],
      eviction,
    );

    expect(await api.settled(id, slowly)).toMatchObject({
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
    const check = await api.settled(id, slowly);
    await site.kubectl(['delete', 'resourcequota', 'no-pods']);

    expect(check).toMatchObject({
      status: 'cancelled',
      executions: [{ report: 'stopped', startedAt: null }],
    });
  });

  test('a check is cancelled while its Pod runs', async () => {
    const { id } = await restoring();
    await api.post(`checks/${id}/cancel`);

    expect(await api.settled(id, slowly)).toMatchObject({
      status: 'cancelled',
      evidence: null,
      executions: [{ report: 'stopped' }],
    });
  });
});
