import { collectPulse, leavePulse } from '@restoreproof/chassis/pulses';
import { expect, test } from 'vitest';
import { MemoryPulses } from '../fakes/memory-pulses.ts';
import { connectionToOwnRedis } from './redis.ts';

const connection = await connectionToOwnRedis('impatient');

const status = { protocol: 1, version: '1', runtime: 'local', capacity: 2, heartbeatMs: 300_000 };

const inRedis = {
  leave: (worker, pulse) => leavePulse(connection, { project: 'default', worker }, pulse),
  collect: (worker) => collectPulse(connection, { project: 'default', worker }),
};

test.each([
  ['Redis', inRedis],
  ['memory', new MemoryPulses()],
])("in %s a worker's newest pulse is collected once, and the worker can tell", async (_name, pulses) => {
  expect(await pulses.leave('east', { epoch: 1, status })).toBe(true);
  expect(await pulses.leave('east', { epoch: 2, status })).toBe(false);

  expect(await pulses.collect('west')).toBeUndefined();
  expect(await pulses.collect('east')).toEqual({ epoch: 2, status });
  expect(await pulses.collect('east')).toBeUndefined();
  expect(await pulses.leave('east', { epoch: 2, status })).toBe(true);
});
