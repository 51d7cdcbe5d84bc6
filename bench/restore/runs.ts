// One run of the tuned script, or of `verify`. Each gives its time and the rows that it counted.
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isolated } from '../../test/support/isolated.ts';
import { program } from '../../test/support/processes.ts';
import { peakMegabytes } from '../engine/measure.ts';

/** A sample in which less than this share of the cores' time was idle counts as one with every core busy. */
const idleAtMost = 0.1;
const sampleMs = 200;

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;

export async function timedRun([command, ...args], { cwd = undefined, env = {}, watch = undefined } = {}) {
  const start = performance.now();
  const running = promisify(execFile)(command, args, {
    cwd,
    env: { PATH: process.env.PATH, LC_ALL: 'C', ...env },
  });

  const samples = [];
  let last = { at: start, idle: idleMs() };
  using _sampling = setInterval(() => {
    const now = { at: performance.now(), idle: idleMs() };
    samples.push((now.idle - last.idle) / (now.at - last.at) < idleAtMost);
    last = now;
    watch?.(running.child.pid);
  }, sampleMs);

  const { stdout } = await running;
  const allCoresBusy = samples.filter(Boolean).length / samples.length;
  return { seconds: (performance.now() - start) / 1000, allCoresBusy, stdout };
}

export async function byHand(...args) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-by-hand-'));
  const script = ['bash', join(import.meta.dirname, 'commands.sh'), ...args.map(String)];
  const { stdout, ...figures } = await timedRun([...isolated, ...script], { cwd: folder.path });
  return { ...figures, rows: Number(stdout) };
}

/** Notes the peak memory of the command, and of the restore that it starts. The engine's programs lie below those. */
function notePeaks(pid, peaks) {
  try {
    const [, script] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
    const isRestore = script.endsWith('/restore.cjs');
    if (isRestore || script === program) peaks[script] = Math.max(peaks[script] ?? 0, peakMegabytes(pid));
    if (isRestore) return;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
    for (const child of children.match(/\d+/g) ?? []) notePeaks(child, peaks);
  } catch {
    // It has ended since it was listed.
  }
}

/** The benchmark's own, so that it starts empty. */
export const cache = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-cache-'));
process.on('exit', () => cache.remove());

/** The memory is the sum of both processes' peaks, so the pages of Node itself count twice. */
export async function verify(path, ...flags) {
  const peaks = {};
  const command = [process.execPath, program, 'verify', path, ...flags, '--json'];
  const { stdout, ...figures } = await timedRun(command, {
    env: { XDG_CACHE_HOME: cache.path },
    watch: (pid) => notePeaks(pid, peaks),
  });
  const megabytes = Object.values(peaks).reduce((sum, peak) => sum + peak, 0);
  const evidence = JSON.parse(stdout);
  return { ...figures, rows: evidence.facts.totalRows, megabytes, evidence };
}
