import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { heldPlan, letGo, sqlitePlans } from '../support/example-plans.ts';
import { untilHeardWhileIdle } from '../support/idle-heartbeat.ts';
import { startReceiver } from '../support/receiver.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';

/** All three services, with a worker that has a Redis user of its own. */
export async function startOn(redis, environment = {}) {
  const [system, receiver] = await Promise.all([startSystem({ redis, environment }), startReceiver()]);
  onTestFinished(() => Promise.all([system.stop(), receiver.stop()]));
  const { api, directory } = system;

  const plans = [sqlitePlans(directory).good, heldPlan(directory)];
  await api.apply({
    plans: plans.map((plan) => ({ ...plan, notify: ['all'] })),
    channels: [{ name: 'all', type: 'webhook', url: receiver.url, events: ['check.finished'] }],
  });
  const identity = await system.addWorker('east');
  const [executor] = await Promise.all([
    system.startExecutor({ identity, heartbeat: '1s' }),
    system.startReporter(),
  ]);

  return {
    api,
    system,
    executor,
    /** With the default heartbeat, which an idle worker leaves as an idle heartbeat. */
    async expectIdleHeartbeat(get) {
      await system.startExecutor({ identity: await system.addWorker('west') });
      await untilHeardWhileIdle(api, 'west', get);
    },
    workloads: () => readdir(join(directory, 'workloads', 'default', 'east')),
    letGo: () => letGo(directory),
    async beginHeld() {
      const id = await api.enqueue('held');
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
