import { createLog } from '@restoreproof/service-kit/log';
import { connectRedis, firstContact } from '@restoreproof/service-kit/redis';
import { afterAll } from 'vitest';
import { startRedis } from '../support/redis.ts';

export const log = createLog('test', 'silent');

/** A connection to a real Redis that lasts until the end of the test file. */
export async function connectionToOwnRedis(whenDown) {
  const redis = await startRedis();
  const connection = connectRedis(redis.url, whenDown, log);
  afterAll(async () => {
    connection.disconnect();
    await redis.stop();
  });
  await firstContact(connection);
  return connection;
}
