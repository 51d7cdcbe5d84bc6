import { createLog } from '@restoreproof/chassis/log';
import { connectRedis, firstContact } from '@restoreproof/chassis/redis';
import { afterAll } from 'vitest';
import { startRedis } from '../support/redis.ts';

export const log = createLog('test', 'silent');

/** A connection to a real Redis that lasts until the end of the test file. */
export async function connectionToOwnRedis(temper) {
  const redis = await startRedis();
  const connection = connectRedis(redis.url, temper, log);
  afterAll(async () => {
    connection.disconnect();
    await redis.stop();
  });
  await firstContact(connection);
  return connection;
}
