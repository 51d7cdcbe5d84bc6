import { workerPrefix } from '@restoreproof/service-kit/queue-names';
import { until } from './wait.ts';

/** Until the scheduler hears of a worker that has added nothing to its queue. `get` reads a key of the workers' Redis. */
export async function untilHeardWhileIdle(api, worker, get) {
  const messageCount = () => get(`${workerPrefix({ project: 'default', worker })}:observations:id`);
  await api.untilRead(`workers/${worker}`, ({ accepting }) => accepting);

  await until('an idle heartbeat', async () => {
    const before = await messageCount();
    const { lastSeenAt } = await api.get(`workers/${worker}`);
    await api.untilRead(`workers/${worker}`, (now) => now.lastSeenAt !== lastSeenAt);
    return before !== null && (await messageCount()) === before;
  });
}
