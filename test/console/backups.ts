import { mkdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

/** Writes a SQLite backup with so many rows in each table, and gives it as a plan's source. */
export function sqliteBackup(folder, name, tables, hoursOld = 0) {
  const path = join(folder, 'backups', `${name}.sqlite`);
  mkdirSync(join(folder, 'backups'), { recursive: true });
  rmSync(path, { force: true });

  using database = new DatabaseSync(path);
  for (const [table, rows] of Object.entries(tables)) {
    database.exec(`
      create table "${table}" as
      with recursive ids(id) as (select 1 union all select id + 1 from ids where id < ${rows})
      select id, hex(randomblob(16)) as note from ids`);
  }

  const madeAt = new Date(Date.now() - hoursOld * 3_600_000);
  utimesSync(path, madeAt, madeAt);
  return { type: 'file', path };
}

/** An assertion that keeps a check running until it is cancelled. */
export const endlessAssertion = {
  sql: {
    query: 'with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n',
    equals: 0,
  },
};
