import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { maxEvidenceBytes } from '@restoreproof/workflows/evidence-limits';
import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { Problem } from '../problem.ts';
import { lastLine } from '../programs/run.ts';
import { giveToNobody, isRoot, nobody } from '../programs/unprivileged.ts';
import type { OnProgress } from '../progress.ts';
import { evidenceJsonIn, evidencePrefix, progressPrefix } from '../report-lines.ts';
import { closedFolderAbove } from './mounts.ts';
import { type Launch, sandboxed } from './sandbox.ts';

interface Options {
  scratch: string;
  sandbox: boolean;
  /** Those that the engine may run. */
  programs: string[];
  onProgress: OnProgress;
  signal: AbortSignal;
}

/** This code runs from a bundle, which lies beside restore.cjs. */
const dist = import.meta.dirname;

/** Runs restore.cjs, and resolves once nothing of it is left. */
export async function restoreInProcess(task: Task, options: Options): Promise<Evidence> {
  const { scratch, programs, signal } = options;
  signal.throwIfAborted();
  const { program, args, uid, gid } = options.sandbox
    ? inSandbox(realpathSync(scratch), programs)
    : unconfined(scratch);

  const env = {
    PATH: [...new Set([...programs.map(dirname), '/usr/bin', '/bin'])].join(delimiter),
    RESTOREPROOF_TASK: JSON.stringify({
      ...task,
      source: undefined,
      backup: undefined,
      knownBackups: undefined,
    }),
  };
  // In a group of its own, it outlives a SIGKILL to ours just long enough to end its children.
  const child = spawn(program, args, { uid, gid, env, cwd: '/', detached: !options.sandbox });
  signal.addEventListener('abort', () => child.kill('SIGTERM'), { once: true });

  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-4096);
  });
  const lines: string[] = [];
  let room = 2 * maxEvidenceBytes;
  createInterface({ input: child.stdout }).on('line', (line) => {
    const progress = line.startsWith(progressPrefix) && parsed(line.slice(progressPrefix.length));
    if (progress) options.onProgress(progress);
    if (!line.startsWith(evidencePrefix)) return;
    room -= line.length;
    if (room > 0) lines.push(line);
  });

  const [code, killedBy] = await once(child, 'close');
  signal.throwIfAborted();
  const evidence = code === 0 && parsed(evidenceJsonIn(lines));
  if (evidence) return evidence;

  if (/^(bwrap|setpriv): /m.test(stderr)) {
    throw new Problem('sandbox_unavailable', `The sandbox could not be made: ${lastLine(stderr)}`);
  }
  const cause = /^\w*Error.*/m.exec(stderr)?.[0] ?? lastLine(stderr);
  throw new Problem(
    'engine_failed',
    `The restore ended without evidence (${killedBy ?? `exit code ${code}`}). ${cause}`.trim(),
  );
}

function parsed(json: string) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function unconfined(scratch: string): Launch {
  const closed = isRoot() && closedFolderAbove(realpathSync(scratch));
  if (closed) {
    throw new Problem(
      'sandbox_unavailable',
      `Without a sandbox, root restores as the user nobody, who may not enter ${closed}.`,
      'Choose a folder elsewhere, such as under /var/lib, or run as another user than root.',
    );
  }
  return {
    program: process.execPath,
    args: [join(dist, 'restore.cjs'), scratch],
  };
}

function inSandbox(scratch: string, programs: string[]): Launch {
  // PostgreSQL runs only as a user that has a name.
  const [uid, gid] = isRoot() ? [nobody, nobody] : [process.getuid?.(), process.getgid?.()];
  writeFileSync(join(scratch, 'passwd'), `restoreproof:x:${uid}:${gid}::/scratch:/bin/false\n`);
  writeFileSync(join(scratch, 'hosts'), '127.0.0.1 localhost restoreproof\n');

  const bundle = readableBundle(scratch);
  if (isRoot()) giveToNobody(scratch);
  return sandboxed({
    command: [process.execPath, '/restoreproof/restore.cjs', '/scratch'],
    programs,
    readable: [
      { source: bundle, target: '/restoreproof' },
      { source: join(scratch, 'passwd'), target: '/etc/passwd' },
      { source: join(scratch, 'hosts'), target: '/etc/hosts' },
    ],
    writable: [{ source: scratch, target: '/scratch' }],
  });
}

/** Root's umask may have closed the bundle to the user that the sandbox runs as. */
function readableBundle(scratch: string): string {
  const isOpen = statSync(dist).mode & 0o001 && statSync(join(dist, 'restore.cjs')).mode & 0o004;
  if (isOpen || !isRoot()) return dist;
  cpSync(dist, join(scratch, 'bundle'), { recursive: true });
  return join(scratch, 'bundle');
}
