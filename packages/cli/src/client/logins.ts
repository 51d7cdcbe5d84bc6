// The sign-ins that `restoreproof login` keeps: a private file for each server, so a token goes to no other.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stateFolder } from '@restoreproof/service-kit/state-folder';
import { fileError } from '../file-error.ts';
import { writePrivateFile } from '../private-file.ts';

function fileFor(url: string): string {
  const server = new URL(url).href.replace(/\/+$/, '');
  return join(stateFolder(), 'logins', createHash('sha256').update(server).digest('hex').slice(0, 32));
}

export function savedLogin(url: string): string | undefined {
  try {
    return readFileSync(fileFor(url), 'utf8').trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw fileError('read', fileFor(url), error as Error);
  }
}

export async function saveLogin(url: string, token: string): Promise<void> {
  const path = fileFor(url);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 }).catch((error) => {
    throw fileError('write', path, error);
  });
  await writePrivateFile(path, { replace: true }, (file) => file.writeFile(`${token}\n`));
}

export function forgetLogin(url: string): Promise<void> {
  return rm(fileFor(url), { force: true });
}
