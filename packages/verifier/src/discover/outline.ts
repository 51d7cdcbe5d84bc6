import { posix } from 'node:path';
import type { FolderOutline, Member } from '../engines/engine.ts';
import { folderOf, mayBeBackup } from '../names.ts';
import type { Signature } from './signature.ts';

export interface OutlinedFile {
  /** How many entries have this path. A restore leaves the last of them. */
  occurrences: number;
  /** For a hard link, the path of the file that holds its bytes. */
  sameAs?: string | undefined;
  /** Missing where a sequential tree had too many files to look into each. */
  signature?: (() => Promise<Signature>) | undefined;
}

/** A tree may have millions of entries. Each level has its own share, so a crowded folder hides none above it. */
const maxMembersPerLevel = 10_000;

export function levelOf(path: string): number {
  return path.split('/').length;
}

/** The folders and regular files at and below one path of a tree, without checksum files and journals. */
export class Outline {
  readonly root: string;
  readonly #folders = new Map<string, Member[]>();
  readonly #files = new Map<string, OutlinedFile>();
  readonly #membersByLevel: number[] = [];
  /** The first level with more than one member. */
  #topLevel = Infinity;

  constructor(root: string) {
    this.root = root;
  }

  /** False if there is no room for it. */
  addFolder(path: string): boolean {
    if (this.#folders.has(path)) return true;
    if (!this.#addMember(path, true)) return false;
    this.#folders.set(path, []);
    return true;
  }

  addFile(path: string): OutlinedFile | undefined {
    const earlier = this.#files.get(path);
    if (!earlier && !this.#addMember(path, false)) return undefined;
    const file = { occurrences: (earlier?.occurrences ?? 0) + 1 };
    this.#files.set(path, file);
    return file;
  }

  /** Whether, so far, it has nothing above it but folders that are alone in theirs. */
  isAtTop(path: string): boolean {
    return levelOf(path) <= this.#topLevel;
  }

  file(path: string): OutlinedFile | undefined {
    return this.#files.get(path);
  }

  hasFolder(path: string): boolean {
    return this.#folders.has(path);
  }

  async signature(path: string): Promise<Signature | undefined> {
    return this.file(this.file(path)?.sameAs ?? path)?.signature?.();
  }

  folder(path: string): FolderOutline {
    return {
      members: (this.#folders.get(path) ?? []).toSorted((a, b) => (a.name < b.name ? -1 : 1)),
      folder: (name) => this.folder(posix.join(path, name)),
      formatOf: async (name) => (await this.signature(posix.join(path, name)))?.format,
      startOf: async (name) => (await this.signature(posix.join(path, name)))?.start,
    };
  }

  #addMember(path: string, isFolder: boolean): boolean {
    if (path === this.root) return true;
    const level = levelOf(path);
    const count = this.#membersByLevel[level] ?? 0;
    const room = mayBeBackup(path) ? 2 * maxMembersPerLevel : maxMembersPerLevel;
    if (count >= room || !this.addFolder(folderOf(path))) return false;

    this.#membersByLevel[level] = count + 1;
    if (count > 0) this.#topLevel = Math.min(this.#topLevel, level);
    this.#folders.get(folderOf(path))?.push({ name: posix.basename(path), isFolder });
    return true;
  }
}
