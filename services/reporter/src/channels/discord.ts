import { type ChannelOf, httpUrlSchema } from '@restoreproof/workflows/schemas';
import { type Attempt, linksOf, type Message } from './channel.ts';
import { shorten, shortenAll } from './shorten.ts';

const colours = { bad: 0xd92d20, warning: 0xf79009, good: 0x12b76a, neutral: 0x98a2b3 };

/** Discord refuses a whole embed for one part that is too long. */
const limits = { title: 256, description: 4096 };

/** Discord reads Markdown everywhere, and drops a backslash before any punctuation. */
const plain = (text: string) => text.replace(/[\\*_~`|<>[\]()#@-]|:(?=\S)/g, '\\$&');

export async function sendToDiscord(
  channel: ChannelOf<'discord'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { title, tone, facts, project, notification } = message;
  const links = linksOf(message).map(({ href, text }) => `[${text}](${href.replaceAll(')', '%29')})`);
  const lines = facts.map(([label, text]) => `**${plain(label)}:** ${plain(text)}`);
  const paragraphs = [...lines, ...links];

  const embed = {
    title: shorten(plain(title), limits.title),
    description: shortenAll(paragraphs, limits.description - paragraphs.length).join('\n') || undefined,
    color: colours[tone],
    footer: { text: `Project ${project}` },
    timestamp: notification.timestamp,
  };

  const url = new URL(await attempt.secret(channel.url, httpUrlSchema));
  // Without this, Discord answers before it has stored the message, and does not say when it could not.
  url.searchParams.set('wait', 'true');
  await attempt.post({
    url: url.href,
    body: JSON.stringify({ embeds: [embed], allowed_mentions: { parse: [] } }),
    finalStatuses: [400],
  });
}
