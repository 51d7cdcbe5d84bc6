import { type Environment, readEnvironment } from '@restoreproof/service-kit/environment';
import { defaultProject, nameSchema } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import { parsedBy } from '../options.ts';
import { Client } from './client.ts';
import { savedLogin } from './logins.ts';

export const clientEnvironmentSchema = z.object({
  RESTOREPROOF_URL: z
    .url({ protocol: /^https?$/, error: 'Expected an address such as http://127.0.0.1:7420', abort: true })
    .refine(
      (url) => !/^[^/]*\/\/[^/]*@|[?#]/.test(url),
      'Expected an address with no user, password or query',
    )
    .default('http://127.0.0.1:7420')
    .describe("The scheduler's address."),
  RESTOREPROOF_TOKEN: z
    .string()
    .trim()
    .regex(/^[ -~]*$/, 'Expected a token on one line, in plain ASCII')
    .optional()
    .describe('The token to sign in with. Without one, the sign-in from `restoreproof login` is used.'),
});

export function clientFor(project: string, environment: Environment = process.env): Client {
  const { RESTOREPROOF_URL: url, RESTOREPROOF_TOKEN: token } = readEnvironment(
    clientEnvironmentSchema,
    environment,
  );
  return new Client({ url, token: token ?? savedLogin(url), project });
}

export function hasCredentials(): boolean {
  const { RESTOREPROOF_URL: url, RESTOREPROOF_TOKEN: token } = readEnvironment(
    clientEnvironmentSchema,
    process.env,
  );
  return Boolean(token ?? savedLogin(url));
}

export function projectOption(): Option {
  return new Option('--project <name>', `the project (default: "${defaultProject}")`)
    .env('RESTOREPROOF_PROJECT')
    .argParser(parsedBy(nameSchema));
}

/** Adds `--project` to a command and its subcommands. In an action, the function that it returns gives the client. */
export function serverOptions(command: Command): () => Client {
  command.addOption(projectOption());
  return () => clientFor(command.opts().project ?? defaultProject);
}
