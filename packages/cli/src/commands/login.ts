import { everyProject, type Login, type SignInMethods } from '@restoreproof/workflows/api';
import { defaultProject } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { signInWithBrowser } from '../client/browser-sign-in.ts';
import { clientFor } from '../client/connect.ts';
import { saveLogin } from '../client/logins.ts';
import { UsageError } from '../exit.ts';
import { jsonOption, printWarnings } from '../output/print.ts';

export function define(command: Command): void {
  const show = jsonOption(command);

  command
    .option('--no-browser', 'only print the address to sign in at')
    .addHelpText(
      'after',
      '\nLater commands use the sign-in for the same RESTOREPROOF_URL, unless RESTOREPROOF_TOKEN is set.',
    )
    .action(async ({ browser }: { browser: boolean }) => {
      const client = clientFor(defaultProject);
      const { oidcUrl } = await client.get<SignInMethods>('/v1/sign-in-methods');
      if (!oidcUrl) {
        throw new UsageError(
          `The server at ${client.url} has no single sign-on. Set RESTOREPROOF_TOKEN, or check RESTOREPROOF_URL.`,
        );
      }

      const { token, caller } = await client.post<Login>(
        '/v1/login',
        await signInWithBrowser(oidcUrl, browser),
      );
      await saveLogin(client.url, token);

      const roles = Object.entries(caller.roles ?? {}).map(
        ([project, role]) => `${role} of ${project === everyProject ? 'every project' : project}`,
      );
      show(caller, () => [
        `Signed in as ${caller.name}: ${roles.join(', ')}. This lasts until ${caller.expiresAt}.`,
      ]);
      if (process.env.RESTOREPROOF_TOKEN)
        printWarnings(['RESTOREPROOF_TOKEN is set, and commands use that until you unset it.']);
    });
}
