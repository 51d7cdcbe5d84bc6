import { spawn } from 'node:child_process';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileError } from '../file-error.ts';

export function makeScratch(inFolder = tmpdir()): Promise<string> {
  const parent = resolve(inFolder);
  return mkdtemp(join(parent, 'restoreproof-')).catch((error) => {
    throw fileError('write', parent, error);
  });
}

/** Removes the folder, which holds the decrypted backup, if this process is killed: its input then ends. */
export function sweeperOf(scratch: string): Disposable {
  // The second try is for a restore that was still writing.
  const script = 'read -r _; rm -rf "$0"; sleep 1; rm -rf "$0"';
  return spawn('/bin/sh', ['-c', script, scratch], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
}
