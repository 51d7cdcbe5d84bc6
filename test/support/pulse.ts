import { workerPrefix } from '@restoreproof/chassis/queue-names';
import { until } from './wait.ts';

/** Until the scheduler hears of a worker that has added nothing to its queue. `get` reads a key of the workers' Redis. */
export async function untilHeardByPulse(api, worker, get) {
  const messageCount = () => get(`${workerPrefix({ project: 'default', worker })}:observations:id`);
  await api.untilRead(`workers/${worker}`, ({ accepting }) => accepting);

  await until('a pulse', async () => {
    const before = await messageCount();
    const { lastSeenAt } = await api.get(`workers/${worker}`);
    await api.untilRead(`workers/${worker}`, (now) => now.lastSeenAt !== lastSeenAt);
    return before !== null && (await messageCount()) === before;
  });
}
