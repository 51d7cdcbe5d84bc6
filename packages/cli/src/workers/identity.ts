// Gets a worker's token from the server, and its Redis identity into a file.
import { rm } from 'node:fs/promises';
import { readEnvironment } from '@restoreproof/service-kit/environment';
import type { IdentityRequest, IssuedIdentity } from '@restoreproof/workflows/api';
import { identityWarnings, urlWarnings } from '@restoreproof/workflows/worker-setup';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import type { Client } from '../client/client.ts';
import { UsageError } from '../exit.ts';
import { writePrivateFile } from '../private-file.ts';

const passwordSchema = z.object({
  RESTOREPROOF_REDIS_USER_PASSWORD: z.string({ error: 'Set it to the password of --redis-user' }),
});

export interface IdentityOptions {
  link?: 'https' | 'redis';
  output?: string;
  redisUser?: string;
}

interface Request {
  name: string;
  path: string;
  body: object;
  replace: boolean;
}

/** The Redis password is only in the file. */
export interface SavedIdentity extends Omit<IssuedIdentity, 'identity'> {
  url: string;
  /** The link whose steps to show. */
  link: 'https' | 'redis';
  identityFile: string | null;
  warnings: string[];
}

export function addIdentityOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        '--link <kind>',
        'https issues only a token, and redis insists on an identity file too',
      ).choices(['https', 'redis']),
    )
    .option('-o, --output <file>', 'where to write the Redis identity (default: NAME.identity.json)')
    .option(
      '--redis-user <name>',
      'a user that you made on a hosted Redis, with its password in RESTOREPROOF_REDIS_USER_PASSWORD',
    );
}

export async function issueIdentity(
  client: Client,
  request: Request,
  options: IdentityOptions,
): Promise<SavedIdentity> {
  const asksForRedis = options.link === 'redis' || Boolean(options.output || options.redisUser);
  if (asksForRedis && options.link === 'https') {
    throw new UsageError(
      'A worker on --link https has no Redis identity. Leave out --output and --redis-user.',
    );
  }

  const ask = (wanted: IdentityRequest) =>
    client.post<IssuedIdentity>(request.path, { ...request.body, ...wanted });
  function describe({ identity, ...issued }: IssuedIdentity, identityFile: string | null): SavedIdentity {
    const url = issued.url ?? client.url;
    return identity && asksForRedis
      ? { ...issued, url, link: 'redis', identityFile, warnings: identityWarnings(identity) }
      : { ...issued, url, link: 'https', identityFile, warnings: urlWarnings(url) };
  }
  if (options.link === 'https') return describe(await ask({ redisIdentity: 'none' }), null);

  const path = options.output ?? `${request.name}.identity.json`;
  const redisUser = options.redisUser
    ? {
        username: options.redisUser,
        password: readEnvironment(passwordSchema, process.env).RESTOREPROOF_REDIS_USER_PASSWORD,
      }
    : undefined;

  const issued = await writePrivateFile(path, request, async (file) => {
    const answer = await ask({ redisUser, redisIdentity: asksForRedis ? 'required' : 'optional' });
    if (answer.identity) await file.writeFile(`${JSON.stringify(answer.identity, null, 2)}\n`);
    return answer;
  });
  if (!issued.identity) await rm(path);
  return describe(issued, issued.identity ? path : null);
}
