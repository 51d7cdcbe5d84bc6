import { setTimeout } from 'node:timers/promises';
import type { Sender } from '@restoreproof/service-kit/queues';
import type { Finding } from '@restoreproof/workflows/api';
import type { EventMessage } from '@restoreproof/workflows/messages';
import { defaultProject } from '@restoreproof/workflows/schemas';

const link = 'reporter';
const waitMs = 5000;

/** Sends a message with no events in it, and sees whether anyone takes messages from that queue. */
export function diagnoseReporter(events: Sender<EventMessage>): Promise<Finding> {
  return probe(events).catch((error: Error) => ({
    link,
    status: 'broken',
    message: `Its queue takes no message: ${error.message}`,
    remedy: 'Mend Redis first.',
  }));
}

async function probe(events: Sender<EventMessage>): Promise<Finding> {
  await events.send({ project: defaultProject, events: [] }, 'probe');

  const until = Date.now() + waitMs;
  let before = 0;
  do {
    const waiting = await events.backlog();
    if (waiting === 0 || waiting < before)
      return { link, status: 'ok', message: 'It takes events from their queue.' };
    before = waiting;
    await setTimeout(50);
  } while (Date.now() < until);

  return {
    link,
    status: 'broken',
    message: `No reporter took an event within ${waitMs / 1000} s, so nobody is notified. The events wait for it.`,
    remedy: 'Start "restoreproof reporter" with the scheduler\'s RESTOREPROOF_REDIS_URL, or read its log.',
  };
}
