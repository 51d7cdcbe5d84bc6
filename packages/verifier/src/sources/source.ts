import type { EngineName, Format } from '@restoreproof/workflows/catalogue';
import type { Source } from '@restoreproof/workflows/schemas';
import type { Chunks } from '../bytes.ts';
import type { Content } from '../containers/content.ts';
import type { BaseSpan, LogPart } from '../logs.ts';
import type { Workspace } from '../workspace.ts';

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

/** The texts that one key of a source can have, for a key that a fleet's `{each}` may stand in. */
export type ListValues<Type extends Source['type']> = (
  source: Extract<Source, { type: Type }>,
  key: string,
  context: SourceContext,
) => Promise<Dated[]>;

/** A name, and when a backup of that name was stored. */
export type Dated = Pick<Backup, 'name' | 'createdAt'>;

export interface Backup {
  /** For the evidence, so without credentials. */
  location: string;
  /** What an API call names it by. */
  name: string;
  /** Any start of its name will do, as with a long id. */
  goesByPrefix?: true;
  createdAt?: number;
  bytes?: number;
  open(): Promise<Content | RepositoryBase>;
  /** What a repository that holds logs too knows of it. */
  recorded?: { span: BaseSpan; logs: OpenStore };
}

/** A base backup that its repository has in a form of its own. */
export interface RepositoryBase {
  kind: 'base';
  engine: EngineName;
  format: Format;
  containers: string[];
  /** Whether `restoreInto` compares every file with its checksum. */
  isVerified: boolean;
  /** Leaves the engine's own files in a new folder, and no links. */
  restoreInto(folder: string, workspace: Workspace): Promise<void>;
}

/** Files by their paths below one folder or prefix, as they are stored. */
export interface Store {
  location: string;
  list(): AsyncIterable<LogPart & { bytes: number }>;
  /** Throws `source_changed` for a file that is gone. */
  read(path: string): Chunks;
}

/** Logs are read after the context in which they were discovered is gone, so each user opens the store anew. */
export type OpenStore = (context: SourceContext) => Promise<Store>;
