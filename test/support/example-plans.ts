// Small real backups, for tests whose subject is the engine around the verifier.
import { execFileSync } from 'node:child_process';
import { copyFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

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

/** A PostgreSQL script that passes after a pause, in which it uses no processor. */
export function slowPlan(directory, name, seconds) {
  const path = join(directory, `${name}.sql`);
  writeFileSync(path, `create table orders as select 1 as id;\nselect pg_sleep(${seconds});\n`);
  return { ...planOf(name, path), engine: 'postgres' };
}
