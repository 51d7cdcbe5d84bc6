// Who an executor is: by its identity file, its token or the services' own Redis URL, whichever it has first.
import { readFile } from 'node:fs/promises';
import type { Credentials } from '@restoreproof/executor';
import type { WorkerConfiguration } from '@restoreproof/executor/configuration';
import { readEnvironment } from '@restoreproof/service-kit/environment';
import type { WorkerAddress } from '@restoreproof/service-kit/queue-names';
import { addressInToken } from '@restoreproof/service-kit/worker-tokens';
import { identitySchema } from '@restoreproof/workflows/schemas';
import { z } from 'zod';
import { clientEnvironmentSchema } from '../client/connect.ts';
import { readYamlFile } from '../configuration/yaml-file.ts';
import { UsageError } from '../exit.ts';
import { readRedisUrl } from './redis-urls.ts';

export const executorEnvironmentSchema = z.object({
  RESTOREPROOF_URL: clientEnvironmentSchema.shape.RESTOREPROOF_URL,
  RESTOREPROOF_WORKER_TOKEN: z
    .string()
    .optional()
    .describe('The token from `restoreproof workers add`. With it, the executor needs no Redis.'),
  RESTOREPROOF_WORKER_TOKEN_FILE: z
    .string()
    .optional()
    .describe('A file that holds that token instead. A change takes effect within seconds.'),
});

async function readIssued({ identity }: WorkerConfiguration): Promise<Credentials | undefined> {
  if (identity) return readYamlFile(identity, identitySchema);

  const settings = readEnvironment(executorEnvironmentSchema, process.env);
  const { RESTOREPROOF_WORKER_TOKEN: given, RESTOREPROOF_WORKER_TOKEN_FILE: file } = settings;
  const text = file
    ? await readFile(file, 'utf8').catch((error: Error) => {
        throw new UsageError(
          `Cannot read RESTOREPROOF_WORKER_TOKEN_FILE (${error.message}). Name a file that holds the token.`,
        );
      })
    : given;
  if (text === undefined) return undefined;

  const token = text.trim();
  const address = addressInToken(token);
  if (!address) {
    throw new UsageError(
      'That is no worker\'s token, or only a part of one. It starts with rp_worker_, and "restoreproof workers add NAME" prints it.',
    );
  }
  return { ...address, url: settings.RESTOREPROOF_URL, token };
}

export async function readWorkerAddress(configuration: WorkerConfiguration): Promise<WorkerAddress> {
  const { project, worker } = (await readIssued(configuration)) ?? {
    project: configuration.project,
    worker: configuration.name,
  };
  return { project, worker };
}

export async function readCredentials(configuration: WorkerConfiguration): Promise<Credentials> {
  const issued = await readIssued(configuration);
  if (issued) return issued;

  const redisUrl = await readRedisUrl();
  if (redisUrl) return { project: configuration.project, worker: configuration.name, redisUrl };
  throw new UsageError(
    'Set RESTOREPROOF_URL and RESTOREPROOF_WORKER_TOKEN, as "restoreproof workers add NAME" prints them. ' +
      'Beside the other services, RESTOREPROOF_REDIS_URL will do too.',
  );
}
