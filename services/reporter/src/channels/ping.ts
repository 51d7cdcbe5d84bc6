import { type ChannelOf, httpUrlSchema } from '@restoreproof/workflows/schemas';
import type { Attempt } from './channel.ts';

export async function sendPing(channel: ChannelOf<'ping'>, attempt: Attempt): Promise<void> {
  await attempt.post({ url: await attempt.secret(channel.url, httpUrlSchema), body: '{}' });
}
