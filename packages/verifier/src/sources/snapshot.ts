import { posix } from 'node:path';
import type { Chunks } from '../bytes.ts';
import { InsideFinder } from '../fetch/inside.ts';
import { tarEntries } from '../fetch/tar.ts';
import { innerPath, isCompanion } from './names.ts';
import type { FileContent, TreeContent } from './source.ts';

/** One backup in a repository, as its tool can read it out. Paths have no leading slash. */
export interface Snapshot {
  format: string;
  paths(): AsyncIterable<{ path: string; isFile: boolean }>;
  file(path: string): Chunks;
  /** A folder, or with '' everything, with each entry under its full path. */
  tar(path: string): Chunks;
}

/** Reads out only what the plan's `inside` names. */
export async function openSnapshot(snapshot: Snapshot, inside = ''): Promise<FileContent | TreeContent> {
  const tree = (path: string): TreeContent => ({
    kind: 'tree',
    format: snapshot.format,
    entries: tarEntries(snapshot.tar(path)),
  });
  if (innerPath(inside) === '') return tree('');

  const finder = new InsideFinder(inside);
  const files = new Set<string>();
  const depth = innerPath(inside).split('/').length;
  for await (const entry of snapshot.paths()) {
    const path = innerPath(entry.path);
    if (finder.see(path) && entry.isFile && (path.split('/').length === depth || isCompanion(path)))
      files.add(path);
  }

  const found = finder.found();
  if (!files.has(found)) return tree(found);
  return {
    kind: 'file',
    name: posix.basename(found),
    chunks: snapshot.file(found),
    isInside: true,
    async beside(name) {
      const path = posix.join(posix.dirname(found), name);
      return files.has(path) ? snapshot.file(path) : undefined;
    },
  };
}
