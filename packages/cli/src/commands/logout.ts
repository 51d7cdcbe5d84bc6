import { defaultProject } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { clientFor } from '../client/connect.ts';
import { forgetLogin, savedLogin } from '../client/logins.ts';
import { jsonOption } from '../output/print.ts';

export function define(command: Command): void {
  const show = jsonOption(command);

  command.action(async () => {
    const client = clientFor(defaultProject, { ...process.env, RESTOREPROOF_TOKEN: undefined });
    const wasSignedIn = savedLogin(client.url) !== undefined;
    if (wasSignedIn) await client.post('/v1/logout').finally(() => forgetLogin(client.url));
    show({ wasSignedIn }, () => [
      `${wasSignedIn ? 'Signed out of' : 'You were not signed in to'} ${client.url}.`,
    ]);
  });
}
