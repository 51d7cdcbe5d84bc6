import { setTimeout } from 'node:timers/promises';
import { type Address, serveHealth } from '@restoreproof/chassis/health';
import type { Logger } from '@restoreproof/chassis/log';
import type { WorkerAddress } from '@restoreproof/chassis/queue-names';
import { parseRedisUrl } from '@restoreproof/chassis/redis-url';
import { repeat } from '@restoreproof/chassis/repeat';
import type { Service } from '@restoreproof/chassis/shutdown';
import type { Identity } from '@restoreproof/workflows/schemas/identity';
import { durationMs } from '@restoreproof/workflows/schemas/quantities';
import type { RecentLog } from './answers.ts';
import type { WorkerConfiguration } from './configuration.ts';
import { createRuntime } from './runtimes.ts';
import type { RunningWorker } from './worker.ts';

export interface ExecutorOptions {
  configuration: WorkerConfiguration;
  /** Asked again every few seconds, so that a rotated identity takes effect without a restart. */
  readIdentity(): Promise<Omit<Identity, 'version'>>;
  /** Where to serve health. */
  address?: Address;
  log: Logger;
  recentLog: RecentLog;
}

export async function startExecutor(options: ExecutorOptions): Promise<Service> {
  const { configuration, readIdentity, address, log, recentLog } = options;
  let worker: RunningWorker | undefined;
  let inUse: string | undefined;

  // First, so that a slow start on a busy node still answers its probes.
  const health =
    address && (await serveHealth(address, { notReady: () => (worker ? worker.notReady() : 'Starting.') }));

  async function followIdentity(): Promise<void> {
    const { redisUrl, project, worker: name } = await readIdentity();
    const wanted = JSON.stringify([redisUrl, project, name]);
    if (wanted === inUse) return;
    parseRedisUrl(redisUrl);

    await worker?.close();
    worker = undefined;
    const { startWorker } = await import('./worker.ts');
    worker = await startWorker({
      address: { project, worker: name },
      redisUrl,
      enrolWith: configuration.identity ? undefined : configuration.labels,
      runtime: await createRuntime(configuration, { project, worker: name }, log),
      capacity: configuration.capacity,
      heartbeatMs: durationMs(configuration.heartbeat),
      log,
      recentLog,
    });
    inUse = wanted;
    log.info({ project, worker: name }, 'the executor is running');
  }

  await followIdentity();
  const following = repeat('Reading the identity', 2000, log, followIdentity);

  return {
    async close() {
      await following.close();
      await worker?.close();
      await health?.close();
    },
  };
}

/** Removes every workload of a worker, evidence and all. For when the worker itself is going away. */
export async function removeWorkloads(
  configuration: WorkerConfiguration,
  address: WorkerAddress,
  log: Logger,
): Promise<void> {
  const runtime = await createRuntime(configuration, address, log);
  await runtime.open(() => {});

  for (const executionId of await runtime.list()) {
    while (!(await runtime.remove(executionId))) await setTimeout(500);
    log.info({ executionId }, 'workload removed');
  }
  await runtime.close();
}
