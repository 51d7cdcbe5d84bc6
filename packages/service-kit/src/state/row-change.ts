import { withVersion } from '@restoreproof/workflows/schemas';
import type { Write } from './storage.ts';
import { entriesOf, type Table } from './table.ts';

type IndexWrite = Extract<Write, { entry: string }>;

/** One row before and after a transaction, and the writes that lead from one to the other. */
export class RowChange<Row extends object = object> {
  readonly table: Table<Row>;
  readonly id: string;
  readonly before: Row | undefined;
  readonly after: Row | undefined;
  #indexWrites: IndexWrite[] | undefined;

  constructor(table: Table<Row>, id: string, before: Row | undefined, after: Row | undefined) {
    this.table = table;
    this.id = id;
    this.before = before;
    this.after = after;
  }

  writes(): Write[] {
    const { table, id, after } = this;
    const rowWrite: Write = after
      ? {
          type: 'put',
          table: table.name,
          id,
          text: JSON.stringify(withVersion(after)),
          atRest: table.isAtRest?.(after),
        }
      : { type: 'delete', table: table.name, id };
    return [rowWrite, ...this.indexWrites()];
  }

  indexWrites(): IndexWrite[] {
    this.#indexWrites ??= this.#compareIndexes();
    return this.#indexWrites;
  }

  #compareIndexes(): IndexWrite[] {
    const oldEntries = entriesOf(this.table, this.before);
    const newEntries = entriesOf(this.table, this.after);
    const writes: IndexWrite[] = [];

    for (const [index, entry] of oldEntries) {
      if (newEntries.get(index) !== entry) writes.push({ type: 'unindex', index, entry });
    }
    for (const [index, entry] of newEntries) {
      if (oldEntries.get(index) !== entry) writes.push({ type: 'index', index, entry });
    }
    return writes;
  }
}
