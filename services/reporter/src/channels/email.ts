import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { unescape as decode } from 'node:querystring';
import { type ChannelOf, smtpUrlSchema } from '@restoreproof/workflows/schemas';
import { DeliveryError } from '../delivery/failure.ts';
import type { Attempt, Message } from './channel.ts';

export async function sendEmail(
  channel: ChannelOf<'email'>,
  message: Message,
  attempt: Attempt,
): Promise<void> {
  const { createTransport } = await import('nodemailer');
  const { guard, signal } = attempt;
  const url = new URL(await attempt.secret(channel.url, smtpUrlSchema));
  const secure = url.protocol === 'smtps:';
  const server = { host: guard.hostOf(url), port: Number(url.port) || (secure ? 465 : 587) };
  const auth = url.username ? { user: decode(url.username), pass: decode(url.password) } : undefined;

  // Our own socket obeys the address guard, and ends with the attempt.
  const connection = connect({ ...server, lookup: guard.lookup, signal }).on('error', () => {});
  try {
    await once(connection, 'connect');
    const transport = createTransport({
      ...server,
      // A container's host name is no domain, and Google's relay refuses the [127.0.0.1] that would stand in for it.
      name: url.searchParams.get('name')?.match(/^[\w.-]+$/)?.[0] ?? domainOf(channel.from),
      connection,
      secure,
      auth,
      requireTLS: auth !== undefined,
    });
    const { rejected } = await transport.sendMail(mailOf(channel, message)).catch((error) => {
      throw signal.aborted ? error : smtpFailure(error);
    });
    if (rejected.length > 0) {
      throw new DeliveryError(`The mail server refused ${rejected.join(', ')}, and took the others.`, {
        final: true,
      });
    }
  } finally {
    connection.destroy();
  }
}

const domainOf = (address: string) => address.slice(address.indexOf('@') + 1);

function mailOf({ from, to }: ChannelOf<'email'>, { id, thread, project, title, facts, link }: Message) {
  const domain = domainOf(from);
  const paragraphs = [`${title}.`, ...facts.map(([label, text]) => `${label}: ${text}`), link ?? []];
  return {
    from: { name: 'Restoreproof', address: from },
    to,
    subject: `[${project}] ${title}`,
    text: `${paragraphs.flat().join('\n\n')}\n`,
    messageId: `<${id}@${domain}>`,
    references: `<${createHash('sha256').update(thread).digest('hex').slice(0, 20)}@${domain}>`,
    headers: { 'Auto-Submitted': 'auto-generated' },
  };
}

const smtpCauses: Record<string, string> = {
  EAUTH: 'The mail server refused the user name or password',
  ETLS: 'The mail server did not start TLS, without which no password is sent',
  ESOCKET: 'The connection to the mail server failed. Check smtp:// against smtps://, and its certificate',
  EENVELOPE: 'The mail server refused the sender or the recipients',
};

function smtpFailure({ code = '', responseCode }: { code?: string; responseCode?: number }): DeliveryError {
  const cause = smtpCauses[code] ?? 'The mail server did not take the message';
  return new DeliveryError(`${cause} (${responseCode ?? code}).`);
}
