import { expect, inject, test } from 'vitest';
import { startCluster } from '../support/cluster.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { createSite, floorOnly, postgresPlan, slowly } from './site.ts';

// On a cluster of its own, since the other tests would lose their API server too.
test.runIf(inject('cluster')?.isOwn)(
  'a restart of the API server in the middle of a restore changes nothing',
  { timeout: 400_000 },
  async ({ onTestFinished }) => {
    const [first, second, third] = inject('cluster').hostAddress.split('.').map(Number);
    const cluster = await startCluster({
      net: `${first}.${second}.${third + 1}`,
      load: ['restoreproof', 'postgres'],
    });
    onTestFinished(() => cluster.stop());
    const [site, system] = await Promise.all([createSite(cluster), startSystem()]);
    onTestFinished(() => Promise.all([system.stop(), site.remove()]));
    const executor = await system.startExecutor({ runtime: 'kubernetes', kubernetes: site.settings });
    await system.api.apply({ plans: [postgresPlan('held', 'held.sql')] });
    const id = await system.api.enqueue('held');
    const pod = await site.startedPod(`restoreproof.dev/check=${id}`);

    await cluster.restartApiServer();
    await until('the executor to notice', () => executor.output().includes('watching pods failed'));
    await until('the API server', () => site.letGo(pod).then(() => true), slowly);

    expect(await system.api.settled(id, slowly)).toMatchObject({ status: 'passed', attempts: 1 });
    expect(await site.contents()).toEqual(floorOnly);
  },
);
