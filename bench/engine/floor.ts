// The floor: bare BullMQ passing one message that does nothing six times between two queues.
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';

const hops = 6;

export async function openFloor(redisUrl) {
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const names = ['there', 'back'];
  const queues = names.map(
    (name) => new Queue(name, { connection, defaultJobOptions: { removeOnComplete: true } }),
  );
  const arrivals = new Map();
  let lastId = 0;

  async function passOn({ data: { id, hop } }) {
    if (hop < hops) await queues[hop % 2].add('hop', { id, hop: hop + 1 });
    else arrivals.get(id)();
  }
  const workers = names.map((name) => new Worker(name, passOn, { connection, concurrency: 100 }));

  return {
    async roundTrip() {
      lastId += 1;
      const id = lastId;
      const arrived = new Promise((resolve) => arrivals.set(id, resolve));
      await queues[0].add('hop', { id, hop: 1 });
      await arrived;
      arrivals.delete(id);
    },
    async close() {
      await Promise.all([...workers, ...queues].map((part) => part.close()));
      connection.disconnect();
    },
  };
}
