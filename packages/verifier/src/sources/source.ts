import type { Source } from '@restoreproof/workflows/schemas';
import type { Content } from '../containers/content.ts';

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
  open(): Promise<Content>;
}
