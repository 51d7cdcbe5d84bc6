import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { slowPlan, sqlitePlans } from '../support/example-plans.ts';
import { untilHeardByPulse } from '../support/pulse.ts';
import { startReceiver } from '../support/receiver.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { cluster, overTls, server, withSentinel } from './topologies.ts';

/** All three services, with a worker that has a Redis user of its own. */
async function startOn(redis, environment = {}) {
  const [system, receiver] = await Promise.all([startSystem({ redis, environment }), startReceiver()]);
  onTestFinished(() => Promise.all([system.stop(), receiver.stop()]));
  const { api, directory } = system;

  const plans = [
    sqlitePlans(directory).good,
    slowPlan(directory, 'slow', 3),
    slowPlan(directory, 'endless', 600),
  ];
  await api.apply({
    plans: plans.map((plan) => ({ ...plan, notify: ['all'] })),
    channels: [{ name: 'all', type: 'webhook', url: receiver.url, events: ['check.finished'] }],
  });
  const identity = await system.addWorker('east');
  await Promise.all([system.startExecutor({ identity, heartbeat: '1s' }), system.startReporter()]);

  return {
    api,
    /** With the default heartbeat, which an idle worker leaves as a pulse. */
    async expectPulse(get) {
      await system.startExecutor({ identity: await system.addWorker('west') });
      await untilHeardByPulse(api, 'west', get);
    },
    workloads: () => readdir(join(directory, 'workloads', 'default', 'east')),
    async begin(plan) {
      const id = await api.enqueue(plan);
      await api.untilRead(`checks/${id}`, ({ status }) => status === 'running');
      return id;
    },
    async expectPass(given = undefined) {
      const id = given ?? (await until('the API', () => api.enqueue('good')));
      expect((await api.settled(id)).status).toBe('passed');
      await expect.poll(() => receiver.received.map(({ data }) => data.id)).toContain(id);
    },
  };
}

describe.skipIf(lacksPrograms('valkey-server', 'redis-cli', 'openssl'))('the whole path', () => {
  test('runs on Valkey', async () => {
    const redis = await server({ program: 'valkey-server' });
    const { expectPass, expectPulse } = await startOn(redis);
    await expectPass();
    await expectPulse((key) => redis.call('GET', key));
  });

  test('runs over TLS', async () => {
    await (await startOn(await overTls())).expectPass();
  });

  test("runs on a cluster of three nodes, each of which has the worker's user", async () => {
    const redis = await cluster();
    const { expectPass, expectPulse } = await startOn(redis);
    await expectPass();
    await expectPulse((key) => Promise.any(redis.nodes.map((node) => node.call('GET', key))));

    const keyCounts = await Promise.all(redis.nodes.map((node) => node.call('DBSIZE')));
    expect(keyCounts.filter((count) => count > 0).length).toBeGreaterThan(1);
    for (const node of redis.nodes)
      expect(await node.call('ACL', 'USERS')).toContain('restoreproof/0/default/east');
  });

  test('runs with the state on a Redis that workers do not reach', async () => {
    const [state, queues] = [await server(), await server()];
    const { expectPass, expectPulse } = await startOn(state, { RESTOREPROOF_WORKER_REDIS_URL: queues.url });
    await expectPass();
    await expectPulse((key) => queues.call('GET', key));

    expect(await state.call('KEYS', 'rp:worker:*')).toEqual([]);
    expect(await queues.call('KEYS', 'rp:scheduler:*')).toEqual([]);
  });

  test('goes on across a Sentinel failover, with the check that was running', async () => {
    const redis = await withSentinel();
    const { begin, expectPass } = await startOn(redis);
    const id = await begin('slow');

    await redis.primary.call('SET', 'marker', id);
    await until('replication', () => redis.replica.call('GET', 'marker'));
    await redis.primary.kill();

    await expectPass(id);
    await expectPass();
  });

  test('answers 503 while Redis is down, and recovers by itself', async () => {
    const redis = await server({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
    const { api, begin, expectPass } = await startOn(redis);
    const id = await begin('slow');

    await redis.kill();
    expect((await api.send('POST', 'checks', { plan: 'good' })).body).toMatchObject({
      status: 503,
      detail: expect.stringContaining('Idempotency-Key'),
    });
    for (const [method, path] of [
      ['GET', 'checks'],
      ['POST', `checks/${id}/cancel`],
    ]) {
      expect((await api.send(method, path)).body).toMatchObject({
        status: 503,
        detail: expect.stringMatching(/Try again shortly\.$/),
      });
    }
    expect((await api.send('GET', '/readyz')).status).toBe(503);
    expect((await api.send('GET', '/healthz')).status).toBe(200);

    await redis.start();
    await expectPass(id);
  });

  test('with memory full, refuses new checks, still answers reads, and loses no evidence', async () => {
    const redis = await server();
    const { api, begin, expectPass, workloads } = await startOn(redis);
    const id = await begin('slow');

    await redis.call('CONFIG', 'SET', 'maxmemory', '1');
    const refusal = await api.send('POST', 'checks', { plan: 'good' });
    expect(refusal.body).toMatchObject({ status: 503, detail: expect.stringContaining('maxmemory') });
    expect((await api.get(`checks/${id}?wait=8s`)).status).toBe('running');
    expect(await workloads()).toHaveLength(1);

    await redis.call('CONFIG', 'SET', 'maxmemory', '0');
    await expectPass(id);
    expect((await api.get('checks')).items).toMatchObject([{ id, attempts: 1 }]);
  });
});

// A restart from an older snapshot loses the latest writes, just as a replica that lags does.
describe('after Redis has lost writes', () => {
  async function goBack(redis) {
    await redis.kill();
    await redis.start();
  }

  test('a workload that the scheduler has forgotten is removed', async () => {
    const redis = await server();
    const { api, begin, expectPass, workloads } = await startOn(redis);
    await redis.call('SAVE');
    const id = await begin('endless');

    await goBack(redis);
    await expect.poll(workloads).toEqual([]);
    expect((await api.send('GET', `checks/${id}`)).status).toBe(404);
    await expectPass();
  });

  test('a check whose verdict was forgotten, and whose workload is gone, gets a verdict again', async () => {
    const redis = await server();
    const { api, begin, expectPass } = await startOn(redis);
    const id = await begin('slow');
    await redis.call('SAVE');
    await expectPass(id);

    await goBack(redis);
    await expectPass(id);
    expect((await api.get('workers/east')).slots).toEqual([]);
  });
});
