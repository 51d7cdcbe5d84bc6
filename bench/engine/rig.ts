// The real services on a real Redis, with workloads that do no work.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Pool } from 'undici';
import { startProcess } from '../../test/support/processes.ts';
import { spawnRedis } from '../../test/support/redis.ts';
import { startSystem } from '../../test/support/system.ts';

/** `workers` are named PROJECT/WORKER. Requests go to each scheduler in turn, as behind a load balancer. */
export async function startRig({ workers, capacity, appendfsync, schedulerCount = 1 }) {
  const redis = await spawnRedis({ args: ['--appendonly', 'yes', '--appendfsync', appendfsync] });
  const system = await startSystem({ redis });
  const schedulers = [system.scheduler];
  while (schedulers.length < schedulerCount) schedulers.push(await system.startScheduler());
  const reporter = await system.startReporter();
  const executor = startProcess(
    [join(import.meta.dirname, 'idle-executor.ts'), String(capacity), ...workers],
    {
      RESTOREPROOF_REDIS_URL: redis.url,
    },
  );

  const reported = new Set();
  const reports = new EventEmitter().setMaxListeners(0);
  const receiver = createServer(async (request, response) => {
    const { data } = await json(request).catch(() => ({}));
    response.end();
    if (data?.status !== 'passed') return;
    reported.add(data.id);
    reports.emit(data.id);
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');

  // Several times cheaper than fetch, which would take a large part of a small machine.
  const pools = schedulers.map(({ url }) => new Pool(url, { connections: 100 }));
  let requestCount = 0;
  async function request(method, path, body = undefined) {
    const headers = { authorization: `Bearer ${system.token}`, 'content-type': 'application/json' };
    requestCount += 1;
    const answer = await pools[requestCount % pools.length].request({
      method,
      path: `/v1/projects/${path}`,
      headers,
      body: JSON.stringify(body),
    });
    const text = await answer.body.text();
    if (answer.statusCode >= 400) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text);
  }

  const rig = {
    redis,
    system,
    schedulers,
    services: { scheduler: system.scheduler, executor, reporter },
    reported,
    request,

    /** Every plan sends each of its checks to the receiver. */
    apply(project, plans) {
      const url = `http://127.0.0.1:${receiver.address().port}/`;
      return request('POST', `${project}/apply`, {
        plans: plans.map((plan) => ({
          source: { type: 'file', path: '/backups/shop.dump' },
          notify: ['all'],
          ...plan,
        })),
        channels: [{ name: 'all', type: 'webhook', url, events: ['check.finished'] }],
      });
    },
    enqueue: async (project, plan) => (await request('POST', `${project}/checks`, { plan })).id,
    untilReported: async (id) => reported.has(id) || once(reports, id),
    async wholeCheck(project, plan) {
      const id = await rig.enqueue(project, plan);
      await rig.untilReported(id);
      return id;
    },
    /** Until all of the default project's workers accept work and hold none. */
    untilIdle: () =>
      system.api.untilRead(
        'workers?limit=500',
        ({ items }) =>
          items.length === workers.filter((name) => name.startsWith('default/')).length &&
          items.every(({ accepting, slots }) => accepting && slots.length === 0),
        { intervalMs: 10 },
      ),

    async stop() {
      await Promise.all([...pools.map((pool) => pool.destroy()), executor.kill(), system.stop()]);
      await redis.stop();
      receiver.closeAllConnections();
      receiver.close();
    },
  };
  return rig;
}
