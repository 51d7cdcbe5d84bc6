// The journal names the rows that each recent commit changed, so that other processes can keep the rest in memory.
import type { RowChange } from './row-change.ts';
import type { Turn } from './storage.ts';

/** After a larger commit, other processes may as well start afresh. */
const maxRowsNamed = 1000;

/** A row is in use if the next transaction may well need it: it exists, and is not at rest. */
export type ChangedRow = [table: string, id: string, isInUse: boolean];

export function summaryOf(changes: RowChange[]): string | undefined {
  const cached = changes.filter(({ table }) => !table.bulky);
  if (changes.length === 0 || cached.length > maxRowsNamed) return undefined;

  const rows = cached.map(({ table, id, after }): ChangedRow => {
    return [table.name, id, after !== undefined && !table.isAtRest?.(after)];
  });
  return JSON.stringify(rows);
}

/**
 * The rows that changed after `since`, in order. Undefined unless the journal leads from there to the present without
 * a gap, and by way of each revision in `through`. An older release leaves gaps, and a failover takes another way.
 */
export function changesSince(
  since: string,
  through: ReadonlySet<string>,
  { revision, journal }: Turn,
): ChangedRow[] | undefined {
  const way = [since, ...journal.map(({ to }) => to)];
  const isUnbroken = way.at(-1) === revision && journal.every(({ from }, step) => from === way[step]);
  if (!isUnbroken || !through.isSubsetOf(new Set(way))) return undefined;
  return journal.flatMap(({ summary }) => JSON.parse(summary) as ChangedRow[]);
}
