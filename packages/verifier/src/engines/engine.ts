import type { EngineName } from '@restoreproof/workflows/schemas';
import type { Notes } from '../evidence.ts';
import type { Folder } from '../fetch/folder.ts';

export interface Engine {
  name: EngineName;
  /** Engines of one family read the same formats. */
  family?: string;
  /** The format of a file, from its first bytes. */
  recognise(head: Buffer): string | undefined;
  /** The format of a folder. It runs while fetching, and leaves nothing in the folder that needs unpacking. */
  stageFolder?(folder: Folder): Promise<string | undefined>;
  /** Whether a folder with these members is one backup, wherever it lies in a tree. */
  isBackupFolder?(names: string[]): boolean;
  /** The format to assume for text without a header, when the plan names this engine. */
  scriptFormat?: string;
  /** By format, the endings of the files that belong to a backup when they lie beside it. */
  companions?: Record<string, string[]>;
  /** Every installed program that it may run. The sandbox shows these, with their libraries. */
  programs(): string[];
  /** Imports its code when it is called, so that no check waits for that of other engines to load. */
  restore(job: RestoreJob): Promise<Restored>;
}

export interface RestoreJob {
  /** Our own copy of the backup: decrypted, decompressed and free to change. */
  path: string;
  format: string;
  /** An empty folder for the restored data. */
  workFolder: string;
  /** The version that the plan asks for, such as `17` or `8.4`. */
  wantedVersion?: string;
  notes: Notes;
  /** Runs when the check ends, however it ends. */
  cleanup: AsyncDisposableStack;
  runsOn(version: string): void;
  /** The backup's own timestamp. Some formats record a wall-clock time and no zone. */
  madeAt(time: number, options?: { zoneUnknown: boolean }): void;
  advance(bytes: number): void;
}

export interface Table {
  /** Its name in the evidence. */
  key: string;
  /** Unquoted, and as far as the engine has them: database, schema, table. */
  path: string[];
  database?: string;
  rows: number;
  /** Where `rows` includes those of partitions or children, which are tables themselves. */
  ownRows?: number;
}

/** One value as the engine prints it. */
export type Value = string | null;

export interface Sql {
  /** The databases that a query may name. Empty where the backup holds just one, whose name does not matter. */
  databases: string[];
  /** Runs a query that cannot write, and returns its first rows. */
  query(query: string, database: string | undefined): Promise<Value[][]>;
  /** A query for the latest value in a column. */
  latest(table: Table, column: string): string;
}

/** The engine refused a query. The message holds no row contents. */
export class QueryError extends Error {
  /** The query names a table or a column that the backup does not have. */
  readonly lacksObject: boolean;

  constructor(message: string, lacksObject: boolean) {
    super(message);
    this.lacksObject = lacksObject;
  }
}

export interface FileRecord {
  path: string;
  type: 'file' | 'folder' | 'other';
  bytes: number;
  sha256?: string;
  /** For a hard link, the file that holds its bytes. */
  sameAs?: string;
}

export interface FileTree {
  files: number;
  bytes: number;
  records(): AsyncIterable<FileRecord>;
}

export interface Restored {
  tables?: Table[];
  sql?: Sql;
  tree?: FileTree;
}
