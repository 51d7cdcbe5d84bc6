import { createHmac, sign } from 'node:crypto';
import { type ChannelOf, httpUrlSchema, webhookSecretSchema } from '@restoreproof/workflows/schemas';
import type { Attempt, Message } from './channel.ts';

/** Follows Standard Webhooks. */
export async function sendWebhook(
  channel: ChannelOf<'webhook'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { id, project, notification, title, link } = message;
  const data = { ...notification.data, project, summary: title, url: link ?? null };
  const body = JSON.stringify({ type: notification.type, timestamp: notification.timestamp, data });
  const sentAt = String(Math.floor(Date.now() / 1000));

  await attempt.post({
    url: await attempt.secret(channel.url, httpUrlSchema),
    body,
    headers: {
      'webhook-id': id,
      'webhook-timestamp': sentAt,
      'webhook-signature': await signatureOf(Buffer.from(`${id}.${sentAt}.${body}`), channel, attempt),
    },
  });
}

async function signatureOf(
  content: Buffer,
  channel: ChannelOf<'webhook'>,
  attempt: Attempt,
): Promise<string> {
  if (!channel.secret) {
    const { privateKey } = await attempt.signingKey();
    return `v1a,${sign(null, content, privateKey).toString('base64')}`;
  }
  const secret = await attempt.secret(channel.secret, webhookSecretSchema);
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  return `v1,${createHmac('sha256', key).update(content).digest('base64')}`;
}
