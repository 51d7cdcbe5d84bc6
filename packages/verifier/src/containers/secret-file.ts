import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Secrets reach the tools as files, since any user can read a command line. */
export async function secretFile(privateFolder: string, secret: string): Promise<string> {
  const file = join(await mkdtemp(join(privateFolder, 'key-')), 'key');
  await writeFile(file, `${secret}\n`, { mode: 0o600 });
  return file;
}
