// Small real backups, for tests whose subject is the engine around the verifier.
import { execFileSync } from 'node:child_process';
import { copyFileSync, globSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { until } from './wait.ts';

const orders = `create table orders (id integer primary key, note text);
  with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < 500)
  insert into orders select n, 'order number ' || n from numbers;`;

const planOf = (name, path) => ({ name, source: { type: 'file', path } });

/** `good` passes and `broken` fails. */
export function sqlitePlans(directory) {
  const [good, broken] = ['good.db', 'broken.db'].map((name) => join(directory, name));
  execFileSync('sqlite3', [good, orders]);
  copyFileSync(good, broken);
  truncateSync(broken, 10_000);
  return { good: planOf('good', good), broken: planOf('broken', broken) };
}

/** A PostgreSQL script that passes only after `letGo`, so that no test depends on speed. */
export function heldPlan(directory, name = 'held') {
  const path = join(directory, `${name}.sql`);
  const wait = "begin while pg_stat_file('go', true) is null loop perform pg_sleep(0.1); end loop; end";
  writeFileSync(path, `create table orders as select 1 as id;\ndo $$${wait}$$;\n`);
  return { ...planOf(name, path), engine: 'postgres' };
}

const untilFound = (directory, name) =>
  until(name, () => globSync(join(directory, 'workloads', '**', name))[0]);

/** Lets the held restore of a system's local worker go on. */
export async function letGo(directory) {
  const serverFile = await untilFound(directory, 'postmaster.opts');
  writeFileSync(join(dirname(serverFile), 'go'), '');
}

/** Until a verifier has left evidence, whether or not anyone is there to take it. */
export const untilEvidence = (directory) => untilFound(directory, 'evidence.json');
