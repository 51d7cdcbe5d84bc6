import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { startExecutor } from '@restoreproof/executor';
import { RecentLog } from '@restoreproof/executor/answers';
import { workerConfigurationSchema } from '@restoreproof/executor/configuration';
import { startReporter } from '@restoreproof/reporter';
import { startScheduler } from '@restoreproof/scheduler';
import { Refusal } from '@restoreproof/scheduler/refusal';
import type { Address } from '@restoreproof/service-kit/health';
import { createLog, type LogLevel } from '@restoreproof/service-kit/log';
import type { Service } from '@restoreproof/service-kit/shutdown';
import { stateFolder } from '@restoreproof/service-kit/state-folder';
import { sandboxProblem } from '@restoreproof/verifier/sandbox';
import { capacitySchema } from '@restoreproof/workflows/api';
import type { Configuration } from '@restoreproof/workflows/schemas';
import { defaultProject } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { z } from 'zod';
import { readConfiguration } from '../configuration/configuration.ts';
import { UsageError } from '../exit.ts';
import { filesOption, parsedBy } from '../options.ts';
import { counted } from '../output/phrases.ts';
import { print } from '../output/print.ts';
import { startOwnRedis } from '../server/own-redis.ts';
import { reporterEnvironment } from '../server/own-reporter.ts';
import { readRedisUrl, readWorkerRedisUrl } from '../server/redis-urls.ts';
import { addressOptions, serve, serviceLogLevel } from '../server/service.ts';

interface Options {
  data?: string;
  file?: string[];
  capacity?: number;
  sandbox: boolean;
}

export function define(command: Command): void {
  const address = addressOptions(command, 7420);
  const capacity = parsedBy(z.coerce.number().pipe(capacitySchema));
  command
    .option(
      '--data <folder>',
      'for its state, secrets and scratch files (default: ~/.local/state/restoreproof)',
    )
    .addOption(filesOption())
    .option(
      '--capacity <number>',
      'how many checks run at once (default: one for each core, four at most)',
      capacity,
    )
    .option('--no-sandbox', 'restore without bubblewrap, which the evidence records');

  command.action(async (options: Options) => {
    const configuration = options.file && (await readConfiguration(options.file));
    if (options.sandbox) await requireSandbox();
    await serve(() => startEverything(options, address(), configuration));
  });
}

async function requireSandbox(): Promise<void> {
  const problem = await sandboxProblem();
  if (!problem) return;
  throw new UsageError(
    `${problem}\nInstall bubblewrap and allow user namespaces. If you trust every backup, start with --no-sandbox.`,
  );
}

async function startEverything(
  options: Options,
  address: Address,
  configuration: Configuration | undefined,
): Promise<Service> {
  const logLevel = serviceLogLevel() ?? 'warn';
  const givenUrl = await readRedisUrl();
  const data = resolve(options.data ?? stateFolder());

  const redis = givenUrl
    ? { url: givenUrl, async close() {} }
    : await startOwnRedis(join(data, 'redis'), createLog('redis', logLevel));

  const scheduler = await startScheduler({
    redisUrl: redis.url,
    workerRedisUrl: await readWorkerRedisUrl(),
    address,
    environment: process.env,
    log: createLog('scheduler', logLevel),
    onAdminToken: (token) =>
      print(['This admin token is shown only once:', `  export RESTOREPROOF_TOKEN=${token}`, '']),
    configuration,
  }).catch((error) => Promise.reject(error instanceof Refusal ? new UsageError(error.message) : error));

  const reporter = await startReporter({
    redisUrl: redis.url,
    environment: reporterEnvironment(scheduler.url, configuration),
    log: createLog('reporter', logLevel),
  });

  const projects = new Set([defaultProject, configuration?.project ?? defaultProject]);
  const executors = await Promise.all(
    [...projects].map((project) => startLocalWorker({ ...options, data }, project, redis.url, logLevel)),
  );

  print([
    ...(configuration ? [`Applied ${counted(configuration.plans.length, 'plan')}.`] : []),
    `Restoreproof is up at ${scheduler.url}, with its data in ${data}. Ctrl-C stops it.`,
  ]);

  return {
    async close() {
      for (const service of [...executors, scheduler, reporter, redis]) await service.close();
    },
  };
}

function startLocalWorker(
  { data, capacity = Math.min(availableParallelism(), 4), sandbox }: Options & { data: string },
  project: string,
  redisUrl: string,
  level: LogLevel,
) {
  const recentLog = new RecentLog();
  const local = {
    directory: join(data, 'workloads'),
    secrets: join(data, 'secrets'),
    ambientCredentials: true,
    sandbox,
  };
  return startExecutor({
    configuration: workerConfigurationSchema.parse({ capacity, local }),
    readIdentity: async () => ({ project, worker: 'local', redisUrl }),
    log: createLog('executor', level, (line) => recentLog.add(line)),
    recentLog,
  });
}
