import { posix } from 'node:path';
import { accessTokenSchema, type ChannelOf, ntfyUrlSchema } from '@restoreproof/workflows/schemas';
import { type Attempt, linksOf, type Message } from './channel.ts';
import { shortenAll } from './shorten.ts';

/** ntfy shows these tags as emojis. Its priorities run from 1 to 5, and 3 is an ordinary message's. */
const looks = {
  bad: { priority: 5, tags: ['red_circle'] },
  warning: { priority: 4, tags: ['orange_circle'] },
  good: { priority: 3, tags: ['green_circle'] },
  neutral: { priority: 3, tags: ['white_circle'] },
};

/** ntfy turns a message of 4096 bytes into an attachment, and refuses JSON of twice that, with its escapes and links. */
const maxMessageBytes = 2500;

export async function sendToNtfy(
  channel: ChannelOf<'ntfy'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { title, tone, facts, link, project } = message;
  // JSON goes to the server's root. At the topic's own URL it would be published as text.
  const url = new URL(await attempt.secret(channel.url, ntfyUrlSchema));
  const topic = posix.basename(url.pathname);
  url.pathname = posix.join(posix.dirname(url.pathname), '/');

  const lines = [...facts.map(([label, text]) => `${label}: ${text}`), `Project ${project}`];
  const token = channel.token && (await attempt.secret(channel.token, accessTokenSchema));
  await attempt.post({
    url: url.href,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: JSON.stringify({
      topic,
      title,
      message: shortenAll(lines, maxMessageBytes).join('\n'),
      ...looks[tone],
      click: link,
      actions: linksOf(message).map(({ href, text }) => ({ action: 'view', label: text, url: href })),
    }),
    finalStatuses: [400, 413],
  });
}
