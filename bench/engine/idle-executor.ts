// An executor whose workloads do no work. Usage: idle-executor.ts CAPACITY WORKER... , with RESTOREPROOF_REDIS_URL.

import { RecentLog } from '@restoreproof/executor/answers';
import { createLog } from '@restoreproof/service-kit/log';
import { openRedisLink } from '../../services/executor/src/link/redis-link.ts';
import { startWorker } from '../../services/executor/src/worker.ts';
import { evidenceOf } from '../../test/fakes/evidence.ts';
import { FakePlatform, FakeRuntime } from '../../test/fakes/fake-runtime.ts';

const [capacity, ...workers] = process.argv.slice(2);
const fate = { startMs: 0, runMs: 0, evidence: evidenceOf('passed') };

/** A fleet has as many members as the folder of its source says: `/10000/{each}.dump`. */
function listing({ path }) {
  const storedAt = new Date().toISOString();
  const members = Array.from({ length: Number(path.split('/')[1]) }, (_, number) => ({
    name: `tenant-${number}`,
    storedAt,
  }));
  return { ...fate, evidence: evidenceOf('passed', { backup: null, facts: { complete: false }, members }) };
}

const redisUrl = process.env.RESTOREPROOF_REDIS_URL;
const log = createLog('executor', 'warn');

for (const name of workers) {
  const [project, worker] = name.split('/');
  await startWorker({
    link: await openRedisLink({ address: { project, worker }, redisUrl, enrolWith: {}, log }),
    runtime: new FakeRuntime(
      new FakePlatform({ fate: ({ plan }) => (plan.each ? listing(plan.source) : fate) }),
    ),
    capacity: Number(capacity),
    heartbeatMs: 10_000,
    log,
    recentLog: new RecentLog(),
  });
}
