import { type ChannelOf, httpUrlSchema } from '@restoreproof/workflows/schemas';
import type { Attempt, Message } from './channel.ts';

const marks = { bad: '🔴', warning: '🟠', good: '🟢', neutral: '⚪' };

/** Slack reads no markup, mention or link in this kind of text. */
const plain = (text: string) => ({ type: 'plain_text', text, emoji: false });

export async function sendToSlack(
  channel: ChannelOf<'slack'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { title, tone, facts, link, project } = message;
  const open = link ? [{ type: 'mrkdwn', text: `<${link}|Open in Restoreproof>`, verbatim: true }] : [];
  const blocks = [
    { type: 'section', text: plain(`${marks[tone]} ${title}`) },
    ...facts.map(([label, text]) => ({ type: 'section', text: plain(`${label}: ${text}`) })),
    { type: 'context', elements: [plain(`Project ${project}`), ...open] },
  ];

  await attempt.post({
    url: await attempt.secret(channel.url, httpUrlSchema),
    // The title holds only names, and so none of the characters that Slack gives a meaning.
    body: JSON.stringify({ text: title, mrkdwn: false, unfurl_links: false, blocks }),
    finalStatuses: [400],
  });
}
