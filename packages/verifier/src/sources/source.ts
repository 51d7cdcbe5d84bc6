import type { Source } from '@restoreproof/workflows/schemas';
import type { Chunks } from '../bytes.ts';

export interface SourceContext {
  /** A private folder for caches and keys. It is gone before the restore starts. */
  privateFolder: string;
  signal: AbortSignal;
}

/** Lists the backups that a source holds. It only ever reads. */
export type ListBackups<Type extends Source['type']> = (
  source: Extract<Source, { type: Type }>,
  context: SourceContext,
) => Promise<Backup[]>;

export interface Backup {
  /** For the evidence, so without credentials. */
  location: string;
  /** What an API call names it by. */
  name: string;
  createdAt?: number;
  bytes?: number;
  open(): Promise<FileContent | TreeContent>;
}

interface Content {
  /** Throws if the backup is no longer what it was when reading began. */
  checkUnchanged?(): Promise<void>;
}

export interface FileContent extends Content {
  kind: 'file';
  name: string;
  chunks: Chunks;
  /** Another file in the same folder, if it is there. */
  beside(name: string): Promise<Chunks | undefined>;
  /** The source has already followed the plan's `inside`. */
  isInside?: boolean;
}

export interface TreeContent extends Content {
  kind: 'tree';
  format: string;
  entries: AsyncIterable<Entry>;
}

/** An entry's chunks are read to their end before the next entry is asked for. */
export type Entry = { path: string } /** A sparse file's chunks leave out its holes. */ & (
  | { type: 'file'; chunks: Chunks; sparse?: boolean }
  | { type: 'hardlink'; target: string }
  | { type: 'folder' | 'other' }
);
