import {
  channelVariables,
  channelVariablesId,
  Reader,
  type Storage,
  serverScope,
} from '@restoreproof/service-kit/state';
import { type Channel, channelWarnings } from '@restoreproof/workflows/schemas';

/** Gives a function that says what would keep a channel from sending, by what the reporter said at its start. */
export async function readChannelWarnings(reporterStorage: Storage, project: string) {
  const variables = await new Reader(reporterStorage, serverScope).get(channelVariables, channelVariablesId);
  return (channel: Channel) => channelWarnings(channel, project, variables);
}
