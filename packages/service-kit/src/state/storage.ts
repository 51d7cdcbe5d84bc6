/** The entries strictly between `after` and `before`. */
export interface Range {
  after?: string | undefined;
  before?: string | undefined;
  limit: number;
  descending?: boolean;
}

/** The bounds of the entries whose sort key starts with these words. */
export function startingWith(words: string): { after: string; before: string } {
  // "!" is the character that follows the space.
  return { after: `${words} `, before: `${words}!` };
}

/** Writes that are made together have no order, so no two of them may disagree about a row or an entry. */
export type Write =
  | { type: 'put'; table: string; id: string; text: string; atRest?: boolean | undefined }
  | { type: 'delete'; table: string; id: string }
  | { type: 'index' | 'unindex'; index: string; entry: string };

export interface Commit {
  expected: string;
  next: string;
  writes: Write[];
  /** After a conflict, how long other writers hold back so that this one can try again. */
  turnMs: number;
  /** What the journal says of this commit. Without it, the commit is left out. */
  summary?: string | undefined;
}

/** A commit that led from one revision to the next. */
export interface JournalEntry {
  from: string;
  to: string;
  summary: string;
}

/** How many commits a project's journal holds. */
export const journalLength = 64;

export interface Turn {
  revision: string;
  /** Oldest first, from the revision that was asked about, or empty if no entry starts there. It can have gaps. */
  journal: JournalEntry[];
}

/** Is told, before a read resolves, the revision that it saw or a later one of the same server. */
export type OnRevision = (revision: string) => void;

export class StorageUnavailableError extends Error {}

/** Rows and indexes by project. Every method rejects with `StorageUnavailableError` when it cannot answer. */
export interface Storage {
  /** Random, so that a revision which a failover lost is never taken for a later one. Empty for a new project. */
  revision(project: string): Promise<string>;
  read(project: string, table: string, ids: string[], onRevision?: OnRevision): Promise<(string | null)[]>;
  readAll(project: string, table: string, onRevision?: OnRevision): Promise<string[]>;
  range(project: string, index: string, range: Range, onRevision?: OnRevision): Promise<string[]>;
  count(project: string, index: string, range: Pick<Range, 'after' | 'before'>): Promise<number>;
  /**
   * Waits for the writers that are ahead, and holds back the others until this one commits, or for a short time. That
   * only saves them wasted work: nothing but `commit` decides who wrote first.
   */
  takeTurn(project: string, since: string): Promise<Turn>;
  /** Makes all the writes if the project is still at the expected revision, and otherwise none. */
  commit(project: string, commit: Commit): Promise<boolean>;
  /** Writes without a new revision. Only for rows that no transaction reads. */
  writeUnchecked(project: string, writes: Write[]): Promise<void>;
}
