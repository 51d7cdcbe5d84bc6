import { type ChannelOf, httpUrlSchema } from '@restoreproof/workflows/schemas';
import { DeliveryError } from '../delivery/failure.ts';
import type { Attempt } from './channel.ts';

/** Healthchecks gives these answers with the status 200, to a ping that it has not recorded. */
const ignoredPings = new Map([
  [
    'OK (not found)',
    'The monitor knows no check at this URL, so nothing is watching. Copy its ping URL again.',
  ],
  ['OK (rate limited)', "The monitor ignored the ping, since it gets too many. Raise the channel's `every`."],
]);

export async function sendPing(channel: ChannelOf<'ping'>, attempt: Attempt): Promise<void> {
  const answer = await attempt.post({ url: await attempt.secret(channel.url, httpUrlSchema), body: '{}' });
  const problem = ignoredPings.get(answer.trim());
  if (problem) throw new DeliveryError(problem);
}
