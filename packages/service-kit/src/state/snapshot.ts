import { changesSince } from './journal.ts';
import { Reader } from './reader.ts';
import type { Storage, Turn } from './storage.ts';
import type { Table } from './table.ts';

const maxRows = 2000;

/** No project is ever at this revision, so a commit that expects it fails. */
const mixedRevisions = 'mixed';

interface CachedTable<Row = unknown> {
  table: Table<Row>;
  /** A row that is known not to exist is stored as undefined. */
  rows: Map<string, Row | undefined>;
  isWhole: boolean;
}

/**
 * What this process knows of a project at one revision. It lasts from one transaction to the next, so they read next
 * to nothing but what other processes have written.
 */
export class Snapshot {
  revision: string;
  readonly reader: Reader;
  readonly #tables = new Map<string, CachedTable>();
  /** The other revisions at which something was read. */
  readonly #strayRevisions = new Set<string>();

  constructor(storage: Storage, project: string, revision: string) {
    this.revision = revision;
    // The commit alone would miss a write that was read here and then lost: a failover brings the old revision back.
    this.reader = new Reader(storage, project, (seen) => {
      if (seen !== this.revision) this.#strayRevisions.add(seen);
    });
  }

  /** What a commit that rests on this snapshot must find. */
  get expectedRevision(): string {
    return this.#strayRevisions.size === 0 ? this.revision : mixedRevisions;
  }

  /** Moves on to the present revision. Between transactions only. */
  async catchUp(turn: Turn): Promise<void> {
    const changes = changesSince(this.revision, this.#strayRevisions, turn);
    this.revision = turn.revision;
    this.#strayRevisions.clear();
    if (!changes) return this.#tables.clear();

    // One read for each table now, where the transaction would make one for each row, and one after another.
    const reads = [...Map.groupBy(changes, ([name]) => name)].map(([name, changed]) => {
      const cached = this.#tables.get(name);
      if (!cached) return undefined;

      const isInUse = new Map(changed.map(([, id, inUse]) => [id, inUse]));
      for (const id of isInUse.keys()) cached.rows.delete(id);
      const wanted = [...isInUse.keys()].filter((id) => cached.isWhole || isInUse.get(id));
      // A row that cannot be read must fail only the work that needs it.
      return this.#read(cached.table, wanted).catch(() => this.#tables.delete(name));
    });
    await Promise.all(reads);
  }

  knows<Row>(table: Table<Row>, id: string): boolean {
    const { isWhole, rows } = this.#cached(table);
    return isWhole || rows.has(id);
  }

  rowsOf<Row>(table: Table<Row>): Map<string, Row | undefined> {
    return this.#cached(table).rows;
  }

  async load<Row>(table: Table<Row>, ids: string[]): Promise<void> {
    const unknown = ids.filter((id) => !this.knows(table, id));
    if (unknown.length === 0) return;

    const rows = this.rowsOf(table);
    await this.#read(table, unknown);
    for (const id of unknown) {
      if (!rows.has(id)) rows.set(id, undefined);
    }
  }

  async loadAll<Row>(table: Table<Row>): Promise<void> {
    const cached = this.#cached(table);
    if (cached.isWhole) return;

    for (const row of await this.reader.all(table)) cached.rows.set(table.id(row), row);
    cached.isWhole = true;
  }

  remember<Row>(table: Table<Row>, id: string, row: Row | undefined): void {
    const rows = this.rowsOf(table);
    // Deleting first moves the row to the young end of the map.
    rows.delete(id);
    if (row !== undefined && !table.bulky) rows.set(id, row);
  }

  /** Forgets the rows that were written longest ago. Never during a transaction, which relies on what it read. */
  trim(): void {
    for (const { rows, isWhole } of this.#tables.values()) {
      if (isWhole) continue;
      for (const id of rows.keys()) {
        if (rows.size <= maxRows) break;
        rows.delete(id);
      }
    }
  }

  async #read<Row>(table: Table<Row>, ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const rows = this.rowsOf(table);
    for (const row of await this.reader.getMany(table, ids)) rows.set(table.id(row), row);
  }

  #cached<Row>(table: Table<Row>): CachedTable<Row> {
    const cached = this.#tables.get(table.name) ?? { table, rows: new Map(), isWhole: false };
    this.#tables.set(table.name, cached);
    return cached as CachedTable<Row>;
  }
}
