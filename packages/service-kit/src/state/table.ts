import type { z } from 'zod';

/** One kind of record. */
export interface Table<Row> {
  name: string;
  schema: z.ZodType<Row>;
  /** Holds no space. */
  id(row: Row): string;
  /**
   * The row's sort key in each index that it belongs to. Indexes are derived from rows in the same write, so they
   * cannot drift. Their names are shared by all of a project's tables.
   */
  indexes?(row: Row): Record<string, string | undefined>;
  /** Whether the row is history, which is kept for long and seldom read. It is then stored compressed. */
  isAtRest?(row: Row): boolean;
  /** Too large to keep in memory, so a transaction reads it from storage each time. */
  bulky?: true;
}

/** An index entry is the sort key, a space, and the row's id. Entries sort as text. */
export function entryId(entry: string): string {
  return entry.slice(entry.lastIndexOf(' ') + 1);
}

/** A time in milliseconds, written so that it sorts as text. */
export function sortableTime(time: number): string {
  return String(Math.round(time)).padStart(14, '0');
}

export function entriesOf<Row>(table: Table<Row>, row: Row | undefined): Map<string, string> {
  const entries = new Map<string, string>();
  if (row === undefined || !table.indexes) return entries;

  for (const [index, key] of Object.entries(table.indexes(row))) {
    if (key !== undefined) entries.set(index, `${key} ${table.id(row)}`);
  }
  return entries;
}
