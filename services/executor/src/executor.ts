import { setTimeout } from 'node:timers/promises';
import { follow } from '@restoreproof/service-kit/follow';
import { type Address, serveHealth } from '@restoreproof/service-kit/health';
import type { Logger } from '@restoreproof/service-kit/log';
import type { WorkerAddress } from '@restoreproof/service-kit/queue-names';
import { parseRedisUrl } from '@restoreproof/service-kit/redis-url';
import type { Service } from '@restoreproof/service-kit/shutdown';
import { durationMs } from '@restoreproof/workflows/units';
import type { RecentLog } from './answers.ts';
import type { WorkerConfiguration } from './configuration.ts';
import type { Credentials, Link } from './link/link.ts';
import { createRuntime } from './runtimes.ts';
import type { RunningWorker } from './worker.ts';

export type { Credentials };

export interface ExecutorOptions {
  configuration: WorkerConfiguration;
  /** Asked again every few seconds, so that a rotated identity takes effect without a restart. */
  readIdentity(): Promise<Credentials>;
  /** Where to serve health. */
  address?: Address;
  log: Logger;
  recentLog: RecentLog;
}

export async function startExecutor(options: ExecutorOptions): Promise<Service> {
  const { configuration, readIdentity, address, log, recentLog } = options;
  let worker: RunningWorker | undefined;

  // First, so that a slow start on a busy node still answers its probes.
  const health =
    address && (await serveHealth(address, { notReady: () => (worker ? worker.notReady() : 'Starting.') }));

  async function readUsableIdentity(): Promise<Credentials> {
    const credentials = await readIdentity();
    if ('redisUrl' in credentials) parseRedisUrl(credentials.redisUrl);
    return credentials;
  }

  const following = await follow('identity', log, readUsableIdentity, async (credentials) => {
    worker = undefined;
    const owner = { project: credentials.project, worker: credentials.worker };
    const { startWorker } = await import('./worker.ts');
    worker = await startWorker({
      runtime: await createRuntime(configuration, owner, log),
      link: await openLink(credentials, options),
      capacity: configuration.capacity,
      heartbeatMs: durationMs(configuration.heartbeat),
      log,
      recentLog,
    });
    log.info(owner, 'the executor is running');
    return worker;
  });

  return {
    async close() {
      await following.close();
      await health?.close();
    },
  };
}

/** An executor loads only the libraries of its own link. */
async function openLink(credentials: Credentials, { configuration, log }: ExecutorOptions): Promise<Link> {
  if ('token' in credentials)
    return (await import('./link/https-link.ts')).openHttpsLink({ ...credentials, log });

  const { project, worker, redisUrl } = credentials;
  const enrolWith = configuration.identity ? undefined : configuration.labels;
  return (await import('./link/redis-link.ts')).openRedisLink({
    address: { project, worker },
    redisUrl,
    enrolWith,
    log,
  });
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
