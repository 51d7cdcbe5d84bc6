import { startReporter } from '@restoreproof/reporter';
import { follow } from '@restoreproof/service-kit/follow';
import { createLog } from '@restoreproof/service-kit/log';
import type { Command } from 'commander';
import { requireRedisUrl } from '../server/redis-urls.ts';
import { addressOptions, serve, serviceLogLevel } from '../server/service.ts';

export function define(command: Command): void {
  const address = addressOptions(command, 7421);

  command.action(() => {
    const log = createLog('reporter', serviceLogLevel() ?? 'info');
    return serve(() =>
      follow('Redis URL', log, requireRedisUrl, (redisUrl) =>
        startReporter({ redisUrl, address: address(), environment: process.env, log }),
      ),
    );
  });
}
