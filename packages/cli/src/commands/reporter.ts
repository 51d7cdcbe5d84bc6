import { createLog } from '@restoreproof/chassis/log';
import { startReporter } from '@restoreproof/reporter/reporter';
import type { Command } from 'commander';
import { addressOptions, requireRedisUrl, serve, serviceEnvironment } from '../server/service.ts';

export function define(command: Command): void {
  const address = addressOptions(command, 7421);

  command.action(() => {
    const log = createLog('reporter', serviceEnvironment().logLevel ?? 'info');
    const redisUrl = requireRedisUrl();
    return serve(() => startReporter({ redisUrl, address: address(), environment: process.env, log }));
  });
}
