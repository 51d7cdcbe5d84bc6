import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnoseRedis } from './redis.ts';

const others = ['# Memory', '', 'maxmemory_human:0B', 'listener0:name=tcp,bind=::1', 'redis_version:8.0.0'];

test('finds the same in INFO, whatever the order of its lines and whatever else it holds', async () => {
  const reports = fc.tuple(fc.boolean(), fc.boolean()).chain(([evicts, persists]) => {
    const lines = [
      ...others,
      'used_memory:1000',
      'maxmemory:0',
      `maxmemory_policy:${evicts ? 'allkeys-lru' : 'noeviction'}`,
      `aof_enabled:${Number(persists)}`,
    ];
    const shuffled = fc.shuffledSubarray(lines, { minLength: lines.length });
    return shuffled.map((order) => ({ evicts, persists, text: order.join('\r\n') }));
  });

  const property = fc.asyncProperty(reports, async ({ evicts, persists, text }) => {
    const said = JSON.stringify(await diagnoseRedis({ info: async () => text }));
    expect(said.includes('policy is allkeys-lru')).toBe(evicts);
    expect(said.includes('no append-only file')).toBe(!persists);
    expect(said.includes('Redis 8.0.0 holds')).toBe(persists && !evicts);
  });
  await fc.assert(property, { seed: 20_260_101 });
});
