import {
  alarms,
  deliveries,
  entryId,
  reporterIndex,
  sortableTime,
  subjects,
  type Table,
} from '@restoreproof/service-kit/state';
import type { ReporterStore } from './store.ts';

const pageSize = 500;

/** Removes finished deliveries, and what is remembered of problems that have ended. */
export async function pruneHistory(
  store: ReporterStore,
  project: string,
  retentionMs: number,
): Promise<void> {
  const range = { before: sortableTime(Math.max(0, store.clockAndIds.now() - retentionMs)), limit: pageSize };

  let removed: number;
  do {
    removed = await store.transact(project, async (tx) => {
      const entries = await tx.range(reporterIndex.history, range);
      for (const table of [deliveries, alarms, subjects] as Table<object>[]) {
        const ids = entries.filter((entry) => entry.split(' ')[1] === table.name).map(entryId);
        for (const row of await tx.getMany(table, ids)) tx.delete(table, table.id(row));
      }
      return entries.length;
    });
  } while (removed === pageSize);
}
