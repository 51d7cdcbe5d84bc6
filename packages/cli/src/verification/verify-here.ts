import { spawn } from 'node:child_process';
import { mkdtemp } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { verifyLocally } from '@restoreproof/verifier/local';
import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { durationMs, sizeBytes, sizePattern } from '@restoreproof/workflows/units';
import { type Command, InvalidArgumentError } from 'commander';
import { CommandError } from '../exit.ts';
import { fileError } from '../file-error.ts';
import { LiveLine, progressText } from '../output/progress.ts';

export interface RunOptions {
  sandbox: boolean;
  scratch?: string;
  scratchLimit?: number;
  timeout?: string;
}

function size(text: string): number {
  if (!sizePattern.test(text)) throw new InvalidArgumentError('Expected a size such as 500MB or 10Gi.');
  return sizeBytes(text);
}

function duration(text: string): string {
  if (/^(\d+(\.\d+)?(ms|s|m|h|d|w))+$/.test(text) && durationMs(text) > 0) return text;
  throw new InvalidArgumentError('Expected a duration with a unit, such as 90s, 15m or 2h.');
}

export function runOptions(command: Command): void {
  command
    .option('--timeout <duration>', "give up after this long (default: 2h, or the plan's)", duration)
    .option('--scratch <folder>', 'where to unpack and restore (default: the temporary folder)')
    .option('--scratch-limit <size>', 'the most to put there (default: 90% of its free space)', size)
    .option('--no-sandbox', 'restore without bubblewrap; only for a backup that you trust');
}

/** Removes the folder, which holds the decrypted backup, if this process is killed: its input then ends. */
function sweeperOf(scratch: string): Disposable {
  // The second try is for a restore that was still writing.
  const script = 'read -r _; rm -rf "$0"; sleep 1; rm -rf "$0"';
  return spawn('/bin/sh', ['-c', script, scratch], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
}

/** Runs one check in this process. A signal ends it, and still leaves nothing behind. */
export async function verifyHere(task: Task, options: RunOptions): Promise<Evidence> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(signal, () => stop.abort(signal));

  const parent = resolve(options.scratch ?? tmpdir());
  const scratch = await mkdtemp(join(parent, 'restoreproof-')).catch((error) => {
    throw fileError('write', parent, error);
  });

  using _sweeper = sweeperOf(scratch);
  using line = new LiveLine();
  const evidence = await verifyLocally(
    { ...task, timeout: options.timeout ?? task.timeout },
    { ...options, scratch, signal: stop.signal, onProgress: (progress) => line.show(progressText(progress)) },
  );
  if (evidence) return evidence;
  throw new CommandError(
    'Stopped before there was a verdict.',
    128 + constants.signals[stop.signal.reason as 'SIGINT'],
  );
}
