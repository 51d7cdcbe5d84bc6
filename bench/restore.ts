// `verify` beside the stock commands, in turns. docs/performance.md has the method.
import { mkdtempDisposableSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { median, printResult, rounded } from './engine/measure.ts';
import { stock, timedRun, verify } from './restore/runs.ts';

const { values: options } = parseArgs({
  options: {
    json: { type: 'boolean' },
    rounds: { type: 'string' },
    'ten-times': { type: 'boolean' },
  },
});

/** This many items make a custom dump of about 50 MB. */
const items = 1_100_000;
const mysqlItems = 200_000;

using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-bench-'));
const file = (name) => join(folder.path, name);
const megabytesOf = (path) => rounded(statSync(path).size / 1e6);
const secondsOf = (runs) => median(runs.map(({ seconds }) => seconds));

async function compare(restore, path, usualRounds) {
  const [theirs, ours] = [[], []];
  for (let round = 0; round < Number(options.rounds ?? usualRounds); round += 1) {
    theirs.push(await stock(restore, path));
    ours.push(await verify(path));
  }
  const counts = new Set([...theirs, ...ours].map(({ rows }) => rows));
  if (counts.size !== 1) throw new Error(`The runs counted different rows in ${path}: ${[...counts]}.`);
  return {
    ratio: rounded(secondsOf(ours) / secondsOf(theirs)),
    verifySeconds: rounded(secondsOf(ours)),
    stockSeconds: rounded(secondsOf(theirs)),
    dumpMegabytes: megabytesOf(path),
    rows: ours[0].rows,
    rounds: ours.length,
    verifierMegabytes: rounded(Math.max(...ours.map(({ megabytes }) => megabytes))),
  };
}

async function smallSqlite() {
  await timedRun(['sqlite3', file('small.db'), "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a')"]);
  const [bare, ours] = [[], []];
  for (let round = 0; round < 21; round += 1) {
    bare.push(await timedRun([process.execPath, '-e', '0']));
    ours.push(await verify(file('small.db')));
  }
  return {
    ratio: rounded(secondsOf(ours) / secondsOf(bare)),
    verifyMs: rounded(secondsOf(ours) * 1000),
    bareNodeMs: rounded(secondsOf(bare) * 1000),
  };
}

async function tenTimes(usual) {
  await stock('dump_postgres', 10 * items, file('large.dump'));
  const { seconds, rows, megabytes } = await verify(file('large.dump'));
  return {
    timeRatio: rounded(seconds / usual.verifySeconds),
    verifySeconds: rounded(seconds),
    dumpMegabytes: megabytesOf(file('large.dump')),
    rows,
    verifierMegabytes: rounded(megabytes),
  };
}

await stock('dump_postgres', items, file('shop.dump'), file('shop.sql'));
await stock('dump_mysql', mysqlItems, file('mysql.sql'));

const custom = await compare('restore_custom', file('shop.dump'), 5);
printResult({
  ...custom,
  plainSql: await compare('restore_plain', file('shop.sql'), 1),
  mysql: await compare('restore_mysql', file('mysql.sql'), 1),
  smallSqlite: await smallSqlite(),
  ...(options['ten-times'] && { tenTimes: await tenTimes(custom) }),
});
