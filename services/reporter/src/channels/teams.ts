import { type ChannelOf, httpUrlSchema } from '@restoreproof/workflows/schemas';
import { type Attempt, linksOf, type Message } from './channel.ts';
import { shortenAll } from './shorten.ts';

const colours = { bad: 'attention', warning: 'warning', good: 'good', neutral: 'default' };

/** Teams takes 28 kB, and counts the whole card in UTF-16. */
const maxFactBytes = 6000;

/** Unlike a TextBlock or a FactSet, a TextRun reads no Markdown. */
const paragraph = (...runs: object[]) => ({
  type: 'RichTextBlock',
  inlines: runs.map((run) => ({ type: 'TextRun', ...run })),
});

/** Posts an Adaptive Card, in the envelope that a Teams workflow's webhook expects. */
export async function sendToTeams(
  channel: ChannelOf<'teams'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { title, tone, facts, project } = message;
  const texts = shortenAll(
    facts.map(([, text]) => text),
    maxFactBytes,
  );
  const card = {
    type: 'AdaptiveCard',
    version: '1.2',
    msteams: { width: 'Full' },
    body: [
      paragraph({ text: title, weight: 'bolder', size: 'medium', color: colours[tone] }),
      ...facts.map(([label], position) =>
        paragraph({ text: `${label}: `, weight: 'bolder' }, { text: texts[position] }),
      ),
      paragraph({ text: `Project ${project}`, isSubtle: true }),
    ],
    actions: linksOf(message).map(({ href, text }) => ({ type: 'Action.OpenUrl', title: text, url: href })),
  };
  const attachment = {
    contentType: 'application/vnd.microsoft.card.adaptive',
    contentUrl: null,
    content: card,
  };

  await attempt.post({
    url: await attempt.secret(channel.url, httpUrlSchema),
    body: JSON.stringify({ type: 'message', attachments: [attachment] }),
    finalStatuses: [413],
  });
}
