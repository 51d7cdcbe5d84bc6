// One run of the stock commands, or of `verify`. Each gives its time and the rows that it counted.
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isolated } from '../../test/support/isolated.ts';
import { program } from '../../test/support/processes.ts';
import { peakMegabytes } from '../engine/measure.ts';

export async function timedRun([command, ...args], { cwd = undefined, watch = undefined } = {}) {
  const start = performance.now();
  const running = promisify(execFile)(command, args, { cwd, env: { PATH: process.env.PATH, LC_ALL: 'C' } });
  using _watching = watch && setInterval(() => watch(running.child.pid), 50);
  const { stdout } = await running;
  return { seconds: (performance.now() - start) / 1000, stdout };
}

export async function stock(...args) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-stock-'));
  const script = ['bash', join(import.meta.dirname, 'commands.sh'), ...args.map(String)];
  const { seconds, stdout } = await timedRun([...isolated, ...script], { cwd: folder.path });
  return { seconds, rows: Number(stdout) };
}

/** The memory is the sum of the peaks of the verifier's own two processes, without the engine's programs. */
export async function verify(path) {
  const peaks = new Map();
  function watch(pid) {
    try {
      const [executable] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      if (executable === process.execPath) peaks.set(pid, peakMegabytes(pid));
      // The restore's own children are the engine's programs.
      if (executable === process.execPath && pid !== [...peaks.keys()][0]) return;
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8');
      for (const child of children.match(/\d+/g) ?? []) watch(child);
    } catch {
      // It has ended since it was listed.
    }
  }
  const { seconds, stdout } = await timedRun([process.execPath, program, 'verify', path, '--json'], {
    watch,
  });
  const megabytes = [...peaks.values()].reduce((sum, peak) => sum + peak, 0);
  return { seconds, rows: JSON.parse(stdout).facts.totalRows, megabytes };
}
