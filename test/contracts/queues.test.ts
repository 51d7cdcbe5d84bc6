// The simulation's network adds faults to this much.
import { randomId } from '@restoreproof/service-kit/ids';
import { observationQueue } from '@restoreproof/service-kit/queue-names';
import { openReceiver, openSender } from '@restoreproof/service-kit/queues';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Network } from '../simulation/network.ts';
import { Timeline } from '../simulation/timeline.ts';
import { until } from '../support/wait.ts';
import { connectionToOwnRedis, log } from './redis.ts';

const connection = await connectionToOwnRedis('wait');

function inRedis() {
  const name = observationQueue({ project: 'default', worker: randomId() });
  const sender = openSender(name, connection);
  onTestFinished(sender.close);

  return {
    send: sender.send,
    async receiveAll() {
      const received = [];
      const receiver = openReceiver(name, { connection, log, concurrency: 1 }, async (message) => {
        received.push(message);
      });
      await until('an empty queue', async () => (await sender.backlog()) === 0);
      await receiver.close();
      return received;
    },
  };
}

function inSimulation() {
  const timeline = new Timeline(1);
  const network = new Network(timeline, 0);
  let received;

  async function passMinute() {
    const end = timeline.now + 60_000;
    timeline.after(60_000, () => {});
    while (timeline.now < end) await timeline.advance();
  }

  return {
    async send(message) {
      network.post(message, (taken) => received?.push(taken));
      await passMinute();
    },
    async receiveAll() {
      const taken = [];
      received = taken;
      await passMinute();
      received = undefined;
      return taken;
    },
  };
}

describe.each([
  ['Redis', inRedis],
  ['the simulation', inSimulation],
])('a queue in %s', (_name, open) => {
  const messageOf = (epoch) => ({ epoch, observations: [{ type: 'goodbye' }] });

  test('keeps each message until a receiver is there, and hands it over once', async () => {
    const queue = open();
    await queue.send(messageOf(1));
    await queue.send(messageOf(2));

    expect(new Set(await queue.receiveAll())).toEqual(new Set([messageOf(1), messageOf(2)]));
    expect(await queue.receiveAll()).toEqual([]);
  });

  test('hands over a message as it was when it was sent', async () => {
    const queue = open();
    const message = messageOf(1);
    await queue.send(message);
    message.observations.length = 0;

    expect(await queue.receiveAll()).toEqual([messageOf(1)]);
  });
});
