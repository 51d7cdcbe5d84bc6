import { createLog } from '@restoreproof/chassis/log';
import { startScheduler } from '@restoreproof/scheduler/scheduler';
import type { Command } from 'commander';
import { addressOptions, requireRedisUrl, serve, serviceEnvironment } from '../server/service.ts';
import { restartWithSmallHeap } from '../server/small-heap.ts';

export function define(command: Command): void {
  const address = addressOptions(command, 7420);

  command.action(() => {
    restartWithSmallHeap();
    const log = createLog('scheduler', serviceEnvironment().logLevel ?? 'info');
    const redisUrl = requireRedisUrl();
    return serve(() => startScheduler({ redisUrl, address: address(), environment: process.env, log }));
  });
}
