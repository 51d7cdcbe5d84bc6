import { Reader } from './reader.ts';
import type { Storage } from './storage.ts';
import type { Table } from './table.ts';

const maxRows = 2000;

/** No project is ever at this revision, so a commit that expects it fails. */
const mixedRevisions = 'mixed';

/**
 * What this process knows of a project at one revision. While no other process writes, it stays true from one
 * transaction to the next, and they read next to nothing.
 */
export class Snapshot {
  revision: string;
  readonly reader: Reader;
  /** A row that is known not to exist is stored as undefined. */
  readonly #tables = new Map<string, Map<string, unknown>>();
  readonly #wholeTables = new Set<string>();

  constructor(storage: Storage, project: string, revision: string) {
    this.revision = revision;
    // The commit alone would miss a write that was read here and then lost: a failover brings the old revision back.
    this.reader = new Reader(storage, project, (seen) => {
      if (seen !== this.revision) this.revision = mixedRevisions;
    });
  }

  knows<Row>(table: Table<Row>, id: string): boolean {
    return this.#wholeTables.has(table.name) || this.rowsOf(table).has(id);
  }

  rowsOf<Row>(table: Table<Row>): Map<string, Row | undefined> {
    const rows = this.#tables.get(table.name) ?? new Map();
    this.#tables.set(table.name, rows);
    return rows;
  }

  async load<Row>(table: Table<Row>, ids: string[]): Promise<void> {
    const unknown = ids.filter((id) => !this.knows(table, id));
    if (unknown.length === 0) return;

    const found = await this.reader.getMany(table, unknown);
    const rows = this.rowsOf(table);
    for (const id of unknown) rows.set(id, undefined);
    for (const row of found) rows.set(table.id(row), row);
  }

  async loadAll<Row>(table: Table<Row>): Promise<void> {
    if (this.#wholeTables.has(table.name)) return;

    const rows = this.rowsOf(table);
    for (const row of await this.reader.all(table)) rows.set(table.id(row), row);
    this.#wholeTables.add(table.name);
  }

  remember<Row>(table: Table<Row>, id: string, row: Row | undefined): void {
    const rows = this.rowsOf(table);
    // Deleting first moves the row to the young end of the map.
    rows.delete(id);
    if (row !== undefined && !table.bulky) rows.set(id, row);
  }

  /** Forgets the rows that were written longest ago. Never during a transaction, which relies on what it read. */
  trim(): void {
    for (const [name, rows] of this.#tables) {
      if (this.#wholeTables.has(name)) continue;
      for (const id of rows.keys()) {
        if (rows.size <= maxRows) break;
        rows.delete(id);
      }
    }
  }
}
