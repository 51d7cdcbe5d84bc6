// Adds the rows of an export that the server lacks. Repeating it is harmless, so one that broke off is simply repeated.
import { isDeepStrictEqual } from 'node:util';
import { Reader } from '@restoreproof/chassis/state/reader';
import { keptKeys } from '@restoreproof/chassis/state/reporter-memory';
import type { Storage } from '@restoreproof/chassis/state/storage';
import { Store, serverScope } from '@restoreproof/chassis/state/store';
import type { Transaction } from '@restoreproof/chassis/state/transaction';
import type { ExportedRow } from '@restoreproof/workflows/api/export';
import { readVersioned } from '@restoreproof/workflows/schemas/versioned';
import { Refusal } from '../engine/refusal.ts';
import type { SchedulerStore } from '../state/store.ts';
import { checks } from '../state/tables.ts';
import { type Content, projectContents, serverContents } from './contents.ts';
import { revivals } from './revivals.ts';

/** Rows of one table in one project. */
export interface Run {
  scope: string;
  content: Content;
  rows: object[];
}

/** Refuses all of the rows if this release cannot read one of them. */
export function readRuns(exported: ExportedRow[]): Run[] {
  const groups = Map.groupBy(exported, ({ project, table }) => `${project ?? serverScope} ${table}`);
  return [...groups].map(([key, group]) => {
    const [scope = '', name] = key.split(' ');
    const content = (scope === serverScope ? serverContents : projectContents).find(
      ({ table }) => table.name === name,
    );
    if (!content)
      throw new Refusal('invalid', `This release has no table ${name}. Upgrade the server, then import.`);

    try {
      const rows = group.map(({ row }) => readVersioned(content.table.schema, row, `A row of ${name}`));
      return { scope, content, rows };
    } catch (error) {
      throw new Refusal('invalid', (error as Error).message);
    }
  });
}

/** Gives the number of rows that it wrote. */
export async function importRun(store: SchedulerStore, reporterStorage: Storage, run: Run): Promise<number> {
  const { scope, content } = run;
  const { owner, table } = content;
  // The one time that the scheduler writes the reporter's state. It does so as another reporter would.
  const target = owner === 'reporter' ? new Store({ storage: reporterStorage }) : store;
  const rows = run.rows.filter((row) => content.isExported?.(row) ?? true);

  if (table.bulky) {
    const missing = await missingRows(store, new Reader(target.storage, scope), { ...run, rows });
    await target.transact(scope, async (tx: Transaction<unknown>) => {
      for (const row of missing) tx.insert(table, row);
    });
    return missing.length;
  }

  const revive = revivals.get(table);
  async function writeAll<Effect>(
    tx: Transaction<Effect>,
    write: (tx: Transaction<Effect>, row: object) => Promise<boolean>,
  ) {
    await tx.getMany(table, rows.map(table.id));
    let written = 0;
    for (const row of rows) if (await write(tx, row)) written += 1;
    return written;
  }
  if (revive) return store.transact(scope, (tx) => writeAll(tx, revive));

  return target.transact(scope, (tx: Transaction<unknown>) =>
    writeAll(tx, async (tx, row) => {
      const present = await tx.get(table, table.id(row));
      // A new reporter has made a key of its own by now, which nobody trusts yet.
      if (present && (table !== keptKeys || isDeepStrictEqual(present, row))) return false;
      tx.put(table, row);
      return true;
    }),
  );
}

/** Evidence and envelopes, which no transaction reads, are kept only beside their check. */
async function missingRows(store: SchedulerStore, reader: Reader, { scope, content: { table }, rows }: Run) {
  const ids = rows.map(table.id);
  const present = new Set((await reader.getMany(table, ids)).map(table.id));
  const withCheck = new Set((await store.read(scope).getMany(checks, ids)).map(checks.id));
  return rows.filter((row) => !present.has(table.id(row)) && withCheck.has(table.id(row)));
}
