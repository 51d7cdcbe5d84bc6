import { collectIdleHeartbeat, leaveIdleHeartbeat } from '@restoreproof/service-kit/idle-heartbeats';
import { expect, test } from 'vitest';
import { MemoryIdleHeartbeats } from '../fakes/memory-idle-heartbeats.ts';
import { connectionToOwnRedis } from './redis.ts';

const connection = await connectionToOwnRedis('fail');

const status = { protocol: 1, version: '1', runtime: 'local', capacity: 2, heartbeatMs: 300_000 };

const inRedis = {
  leave: (worker, heartbeat) => leaveIdleHeartbeat(connection, { project: 'default', worker }, heartbeat),
  collect: (worker) => collectIdleHeartbeat(connection, { project: 'default', worker }),
};

test.each([
  ['Redis', inRedis],
  ['memory', new MemoryIdleHeartbeats()],
])(
  "in %s a worker's newest idle heartbeat is collected once, and the worker can tell",
  async (_name, idleHeartbeats) => {
    expect(await idleHeartbeats.leave('east', { epoch: 1, status })).toBe(true);
    expect(await idleHeartbeats.leave('east', { epoch: 2, status })).toBe(false);

    expect(await idleHeartbeats.collect('west')).toBeUndefined();
    expect(await idleHeartbeats.collect('east')).toEqual({ epoch: 2, status });
    expect(await idleHeartbeats.collect('east')).toBeUndefined();
    expect(await idleHeartbeats.leave('east', { epoch: 2, status })).toBe(true);
  },
);
