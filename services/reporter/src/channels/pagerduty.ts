import { isEnding } from '@restoreproof/workflows/messages';
import { type ChannelOf, httpUrlSchema, routingKeySchema } from '@restoreproof/workflows/schemas';
import { type Attempt, linksOf, type Message } from './channel.ts';

const eventsApi = 'https://events.pagerduty.com/v2/enqueue';

const severities = { bad: 'critical', warning: 'warning', good: 'info', neutral: 'info' };

/** An alarm triggers an incident, and its ending resolves it. A test does both. */
export async function sendToPagerDuty(
  channel: ChannelOf<'pagerduty'>,
  { project, notification, thread, title, tone, facts, link }: Message,
  attempt: Attempt,
): Promise<void> {
  const url = await attempt.secret(channel.url ?? eventsApi, httpUrlSchema);
  const incident = {
    routing_key: await attempt.secret(channel.routingKey, routingKeySchema),
    dedup_key: thread,
  };
  const send = (event: object) => attempt.post({ url, body: JSON.stringify({ ...incident, ...event }) });

  if (!isEnding(notification)) {
    await send({
      event_action: 'trigger',
      client: 'Restoreproof',
      links: linksOf({ link, notification }),
      payload: {
        summary: title,
        severity: severities[tone],
        source: `restoreproof/${project}`,
        class: notification.type,
        timestamp: notification.timestamp,
        custom_details: Object.fromEntries(facts),
      },
    });
  }
  if (isEnding(notification) || notification.type === 'channel.test') await send({ event_action: 'resolve' });
}
