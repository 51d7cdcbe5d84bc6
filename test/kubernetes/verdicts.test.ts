import { kubernetesSettingsSchema } from '@restoreproof/executor/kubernetes-settings';
import { createLog } from '@restoreproof/service-kit/log';
import { planSchema } from '@restoreproof/workflows/schemas';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { KubernetesRuntime } from '../../services/executor/src/kubernetes/runtime.ts';
import { images } from '../support/cluster.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { createSite, floorOnly, postgresPlan, slowly } from './site.ts';

const cluster = inject('cluster');
const pullError = /ErrImagePull|ImagePullBackOff/;

describe.skipIf(!cluster)('checks in Pods', { timeout: 300_000 }, () => {
  let site;
  let system;

  beforeAll(async () => {
    [site, system] = await Promise.all([createSite(cluster, { wide: true }), startSystem()]);
    const identity = await system.addWorker('fra');
    await system.startExecutor({ identity, capacity: 5, runtime: 'kubernetes', kubernetes: site.settings });
  });

  afterAll(async () => {
    await system?.stop();
    await site?.remove();
  });

  async function run(plan) {
    await system.api.apply({ plans: [plan] });
    return system.api.settled(await system.api.enqueue(plan.name), slowly);
  }

  async function untilPullFails(address, assignment, signal) {
    const settings = kubernetesSettingsSchema.parse(site.settings);
    const runtime = new KubernetesRuntime({ settings, address, log: createLog('executor', 'silent') });
    await runtime.open(() => {});
    try {
      await runtime.start(assignment, signal);
      await until(
        'the pull',
        async () => pullError.test((await runtime.observe(assignment)).waitingFor),
        slowly,
      );
    } finally {
      await runtime.close();
    }
  }

  describe.concurrent('each ends with the right verdict', () => {
    test('a missing image is tried exactly ten times, and the reason holds the pull error', async (context) => {
      const { api, startExecutor, stop } = await startSystem();
      context.onTestFinished(stop);
      const address = { project: 'default', worker: 'patient' };
      const worker = `workers/${address.worker}`;
      const executor = await startExecutor({
        name: address.worker,
        heartbeat: '5m',
        runtime: 'kubernetes',
        kubernetes: site.settings,
      });
      const image = 'localhost/postgres:no-such-tag';
      const plan = postgresPlan('missing-image', 'shop.dump', { image, startTimeout: '1s' });
      await api.apply({ plans: [plan] });
      await api.post(`${worker}/drain`);
      const id = await api.enqueue(plan.name);

      // A busy node may not get as far as the pull by any deadline. So the attempts are let through one at a time,
      // and the executor is away until the last one's Pod has.
      async function reserveWhilePaused(attempt) {
        await api.untilRead(worker, ({ state, slots }) => state === 'draining' && slots.length === 0, slowly);
        executor.signal('SIGSTOP');
        await api.post(`${worker}/resume`);
        const { executions } = await api.untilRead(`checks/${id}`, ({ attempts }) => attempts === attempt);
        await api.post(`${worker}/drain`);
        return { executionId: executions.at(-1).id, checkId: id, attempt, plan: planSchema.parse(plan) };
      }
      for (let attempt = 1; attempt < 10; attempt += 1) {
        await reserveWhilePaused(attempt);
        executor.signal('SIGCONT');
      }
      const last = await reserveWhilePaused(10);
      await executor.kill();
      await untilPullFails(address, last, context.signal);
      await executor.restart();
      const check = await api.settled(id, slowly);

      expect(check).toMatchObject({ status: 'infrastructure_error', attempts: 10, evidence: null });
      expect(check.reason.code).toBe('start_failed');
      expect(check.reason.message).toMatch(/(ErrImagePull|ImagePullBackOff).*no-such-tag/);
      expect(check.executions.map(({ startedAt }) => startedAt)).toEqual(Array(10).fill(null));
    });

    test("the pull error is the reason too when it is Restoreproof's own image that is missing", async (context) => {
      const { api, startExecutor, stop } = await startSystem();
      context.onTestFinished(stop);
      const kubernetes = { ...site.settings, image: 'localhost/restoreproof:no-such-tag' };
      await startExecutor({ name: 'imageless', runtime: 'kubernetes', kubernetes });
      await api.apply({ plans: [postgresPlan('no-verifier', 'shop.dump', { attempts: 1 })] });

      const check = await api.settled(await api.enqueue('no-verifier'), slowly);

      expect(check).toMatchObject({ status: 'infrastructure_error', reason: { code: 'start_failed' } });
      expect(check.reason.message).toMatch(/(ErrImagePull|ImagePullBackOff).*restoreproof:no-such-tag/);
    });

    test('a PostgreSQL dump passes', async () => {
      const assert = [{ sql: { query: 'select $$a$(HOME)$$', equals: 'a$(HOME)' } }];
      const check = await run(postgresPlan('shop', 'shop.dump', { assert }));

      expect(check).toMatchObject({ status: 'passed', attempts: 1 });
      expect(check.evidence).toMatchObject({
        sandbox: 'container',
        engine: { name: 'postgres', version: expect.stringMatching(/^17\./) },
        facts: { complete: true, rows: { 'public.customers': 100, 'public.orders': 2000 } },
        assertions: [{ status: 'passed' }],
      });
      expect(check.evidence.warnings).toContainEqual(
        expect.stringContaining('not known to enforce NetworkPolicies'),
      );
    });

    test('a truncated dump fails', async () => {
      expect(await run(postgresPlan('truncated', 'truncated.dump'))).toMatchObject({
        status: 'failed',
        attempts: 1,
        reason: { code: 'backup_truncated' },
      });
    });

    test('a dump with 5,000 tables delivers its whole evidence', async () => {
      const { status, evidence } = await run(postgresPlan('wide', 'wide.sql.gz'));

      expect(status).toBe('passed');
      expect(evidence.facts).toMatchObject({ complete: true, tables: 5000 });
      expect(Object.values(evidence.facts.rows)).toEqual(Array(5000).fill(1));
    });

    test('the verifier runs in an image that has no C library', async () => {
      const source = { type: 'file', volume: 'backups', path: 'site.tar.gz' };
      const check = await run({ name: 'site', source, engine: 'files', image: images.busybox });

      expect(check).toMatchObject({ status: 'passed', evidence: { facts: { files: 2, bytes: 12 } } });
    });

    test('a version mismatch names the right version, and is not retried', async () => {
      const check = await run(postgresPlan('newer', 'newer.sql'));

      expect(check).toMatchObject({
        status: 'infrastructure_error',
        attempts: 1,
        reason: { code: 'version_mismatch' },
      });
      expect(`${check.reason.message} ${check.reason.remedy}`).toContain('18');
    });

    test.for([
      ['out_of_memory', 'greedy.sql', { resources: { memory: '300Mi' } }, /memory/],
      ['scratch_full', 'large.sql', { resources: { scratch: '100Mi' } }, /full/],
      ['timeout', 'held.sql', { timeout: '8s' }, /timeout of 8s.*(still|not) advancing/],
    ])("%s is not the backup's fault, and is not retried", async ([code, file, more, said], { skip }) => {
      skip(code === 'scratch_full' && !cluster.isOwn, 'only the test cluster is known to limit volumes');
      const check = await run(postgresPlan(code, file, more));

      expect(check).toMatchObject({ status: 'infrastructure_error', attempts: 1, reason: { code } });
      expect(check.reason.message).toMatch(said);
    });

    test("a plan that asks for more than the worker's configuration allows is refused once", async () => {
      const check = await run(postgresPlan('outside', '../proc/self/environ'));

      expect(check).toMatchObject({
        status: 'infrastructure_error',
        attempts: 1,
        reason: { code: 'plan_refused' },
      });
    });
  });

  test('the namespace is left holding only the floor policy', async () => {
    expect(await site.contents()).toEqual(floorOnly);
  });
});
