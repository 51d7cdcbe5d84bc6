// The services' Redis URLs. Each is a variable, or the file that the same name with _FILE gives.
import { readFile } from 'node:fs/promises';
import { parseRedisUrl } from '@restoreproof/service-kit/redis-url';
import { UsageError } from '../exit.ts';

async function readUrl(name: string): Promise<string | undefined> {
  const file = process.env[`${name}_FILE`];
  if (!file) return process.env[name] || undefined;

  const url = await readFile(file, 'utf8').catch((error: Error) => {
    throw new UsageError(`Cannot read ${name}_FILE (${error.message}). Name a file that holds the URL.`);
  });
  // A mistake in a changed file must not stop a service that runs.
  parseRedisUrl(url);
  return url.trim();
}

export const readRedisUrl = () => readUrl('RESTOREPROOF_REDIS_URL');
export const readWorkerRedisUrl = () => readUrl('RESTOREPROOF_WORKER_REDIS_URL');

export async function requireRedisUrl(): Promise<string> {
  const url = await readRedisUrl();
  if (url) return url;
  throw new UsageError(
    'Set RESTOREPROOF_REDIS_URL, such as redis://127.0.0.1:6379, or run "restoreproof up", which brings its own Redis.',
  );
}
