// `verify` beside the makers' own restore and replay, in turns. docs/performance.md has the method.
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { isolated } from '../test/support/isolated.ts';
import { median, printResult, rounded } from './engine/measure.ts';
import { timedRun, verify } from './restore/runs.ts';

const { values: options } = parseArgs({
  options: {
    json: { type: 'boolean' },
    rounds: { type: 'string', default: '3' },
    segments: { type: 'string', default: '10' },
  },
});

using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-bench-'));
const secondsOf = (runs) => median(runs.map(({ seconds }) => seconds));

async function makers(...args) {
  using work = mkdtempDisposableSync(join(folder.path, 'work-'));
  const script = ['bash', join(import.meta.dirname, 'pitr/commands.sh'), ...args];
  const { seconds, stdout } = await timedRun([...isolated, ...script], { cwd: work.path });
  return { seconds, rows: Number(stdout) };
}

const sources = {
  pgbackrest: (path) => [`pgbackrest:${path}/repository`],
  base_backup: (path) => [`${path}/base`, '--logs', `${path}/wal`],
};

async function compare(source, size, rounds) {
  const path = join(folder.path, size);
  const [theirs, ours] = [[], []];
  for (let round = 0; round < rounds; round += 1) {
    theirs.push(await makers(`restore_${source}`, path));
    ours.push(await verify(...sources[source](path)));
  }
  const counts = new Set([...theirs, ...ours].map(({ rows }) => rows));
  if (counts.size !== 1) throw new Error(`The runs counted different rows in ${path}: ${[...counts]}.`);
  return {
    ratio: rounded(secondsOf(ours) / secondsOf(theirs)),
    verifySeconds: rounded(secondsOf(ours)),
    makersSeconds: rounded(secondsOf(theirs)),
    segments: ours[0].evidence.recovery.logs,
    rows: ours[0].rows,
    rounds,
    verifierMegabytes: rounded(Math.max(...ours.map(({ megabytes }) => megabytes))),
  };
}

async function atBothSizes(source) {
  const usual = await compare(source, 'usual', Number(options.rounds));
  const tenTimes = await compare(source, 'large', 1);
  return { ...usual, memoryRatio: rounded(tenTimes.verifierMegabytes / usual.verifierMegabytes), tenTimes };
}

await makers('make_archives', folder.path, options.segments);
printResult({ ...(await atBothSizes('pgbackrest')), baseBackup: await atBothSizes('base_backup') });
