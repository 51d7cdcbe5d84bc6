import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { untilEvidence } from '../support/example-plans.ts';
import { until } from '../support/wait.ts';
import { startOn } from './services.ts';
import { server, withSentinel } from './topologies.ts';

describe('the whole path', () => {
  test('goes on across a Sentinel failover, with the check that was running', async () => {
    const redis = await withSentinel();
    const { beginHeld, letGo, expectPass } = await startOn(redis);
    const id = await beginHeld();

    await redis.primary.call('SET', 'marker', id);
    await until('replication', () => redis.replica.call('GET', 'marker'));
    await redis.primary.kill();
    await letGo();

    await expectPass(id);
    await expectPass();
  });

  test('answers 503 while Redis is down, and recovers by itself', async () => {
    const redis = await server({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
    const { api, beginHeld, letGo, expectPass } = await startOn(redis);
    const id = await beginHeld();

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

    await letGo();
    await redis.start();
    await expectPass(id);
  });

  test('with memory full, refuses new checks, still answers reads, and loses no evidence', async () => {
    const redis = await server();
    const { api, system, beginHeld, letGo, expectPass, workloads } = await startOn(redis);
    const id = await beginHeld();

    await redis.call('CONFIG', 'SET', 'maxmemory', '1');
    const refusal = await api.send('POST', 'checks', { plan: 'good' });
    expect(refusal.body).toMatchObject({ status: 503, detail: expect.stringContaining('maxmemory') });
    await letGo();
    await untilEvidence(system.directory);
    expect((await api.get(`checks/${id}?wait=3s`)).status).toBe('running');
    expect(await workloads()).toHaveLength(1);

    await redis.call('CONFIG', 'SET', 'maxmemory', '0');
    await expectPass(id);
    expect((await api.get('checks')).items).toMatchObject([{ id, attempts: 1 }]);
  });

  test('does not take a worker for offline when it was Redis that refused its heartbeats', async () => {
    const redis = await server();
    const { api, executor } = await startOn(redis);
    await api.untilRead('workers/east', ({ accepting }) => accepting);

    // Longer than the scheduler listens after its start. With no worker to speak, only the doubt keeps it online.
    await redis.call('CONFIG', 'SET', 'maxmemory', '1');
    await executor.kill();
    await setTimeout(10_000);
    const writableAt = Date.now();
    await redis.call('CONFIG', 'SET', 'maxmemory', '0');

    await api.untilRead('workers/east', ({ online }) => !online);
    expect(Date.now() - writableAt).toBeGreaterThan(10_000);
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
    const { api, beginHeld, expectPass, workloads } = await startOn(redis);
    await redis.call('SAVE');
    const id = await beginHeld();

    await goBack(redis);
    await expect.poll(workloads).toEqual([]);
    expect((await api.send('GET', `checks/${id}`)).status).toBe(404);
    await expectPass();
  });

  test('a check whose verdict was forgotten, and whose workload is gone, gets a verdict again', async () => {
    const redis = await server();
    const { api, executor, beginHeld, letGo, expectPass } = await startOn(redis);
    const id = await beginHeld();
    await redis.call('SAVE');
    await letGo();
    await expectPass(id);

    // An executor that still remembers the evidence would only report it again.
    await executor.kill();
    await goBack(redis);
    await executor.restart();
    await letGo();
    await expectPass(id);
    expect((await api.get(`checks/${id}`)).executions).toMatchObject([
      { report: 'lost' },
      { report: 'evidence' },
    ]);
    expect((await api.get('workers/east')).slots).toEqual([]);
  });
});
