import { createLog } from '@restoreproof/service-kit/log';
import { connectRedis, firstContact } from '@restoreproof/service-kit/redis';
import { evidenceRows, RedisStorage, Store } from '@restoreproof/service-kit/state';
import { checks } from '../../services/scheduler/src/state/tables.ts';

const batchSize = 500;

/** Stores copies of one real check, spread over the plans and over the last days. */
export async function storeHistory(redisUrl, { checkId, count, plans }) {
  const connection = connectRedis(redisUrl, 'fail', createLog('bench', 'warn'));
  await firstContact(connection);
  const store = new Store({ storage: new RedisStorage(connection, 'scheduler') });
  const check = await store.read('default').get(checks, checkId);
  const { evidence } = await store.read('default').get(evidenceRows, checkId);
  const ids = [];

  while (ids.length < count) {
    const batch = await store.transact('default', async (tx) =>
      Array.from({ length: batchSize }, (_, offset) => {
        const position = ids.length + offset;
        const id = tx.newId();
        const createdAt = check.context.createdAt - (count - position) * 1000;
        const plan = { ...check.context.plan, name: plans[position % plans.length] };
        tx.insert(checks, { ...check, context: { ...check.context, id, plan, createdAt } });
        tx.insert(evidenceRows, { checkId: id, evidence });
        return id;
      }),
    );
    ids.push(...batch);
  }
  connection.disconnect();
  return ids;
}
