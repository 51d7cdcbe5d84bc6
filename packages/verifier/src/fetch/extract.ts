import { createHash } from 'node:crypto';
import { link, mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Chunks, tap } from '../bytes.ts';
import type { FileRecord } from '../engines/engine.ts';
import { errorCode, Problem } from '../problem.ts';
import { innerPath } from '../sources/names.ts';
import type { Entry } from '../sources/source.ts';
import { Inventory } from './inventory.ts';
import type { Workspace } from './workspace.ts';

/** What even an empty file or folder takes on disk. */
const entryBytes = 4096;

function safePath(path: string): string {
  if (path.split('/').includes('..')) {
    throw new Problem(
      'backup_unsafe',
      `The archive's entry ${JSON.stringify(path)} leads out of its folder.`,
    );
  }
  return innerPath(path);
}

/** It may be a database or a part of one, and without its holes it cannot be told from any other file. */
function sparseFile(path: string): Problem {
  return new Problem(
    'format_unsupported',
    `The archive holds ${JSON.stringify(path)} as a sparse file, which cannot be unpacked here.`,
    'To check the archive as files, set the engine to files. For a database, make it without --sparse.',
  );
}

/**
 * Reads every entry in full, and returns the path of their inventory. With a `target`, it also writes the folders
 * and files there. Symbolic links and devices are listed and never made, so no path can lead out of `target`.
 */
export async function extract(
  entries: AsyncIterable<Entry>,
  target: string | undefined,
  workspace: Workspace,
): Promise<string> {
  const inventory = new Inventory(workspace.newPath());
  if (target) await mkdir(target, { recursive: true, mode: 0o700 });

  for await (const entry of entries) {
    const path = safePath(entry.path);
    workspace.use(target ? entryBytes : path.length);
    try {
      await inventory.add({ path, ...(await take(entry, path, target, workspace)) });
    } catch (error) {
      if (!['EEXIST', 'EISDIR', 'ENOTDIR', 'ERR_FS_EISDIR', 'ENAMETOOLONG'].includes(errorCode(error) ?? ''))
        throw error;
      throw new Problem(
        'backup_corrupt',
        `The archive's entry ${JSON.stringify(path)} cannot be a path here.`,
      );
    }
  }
  await inventory.flush();
  return inventory.path;
}

async function take(
  entry: Entry,
  path: string,
  target: string | undefined,
  workspace: Workspace,
): Promise<Omit<FileRecord, 'path'>> {
  const destination = target && join(target, path);
  if (destination) {
    await mkdir(entry.type === 'folder' ? destination : dirname(destination), {
      recursive: true,
      mode: 0o700,
    });
  }

  if (entry.type === 'file') {
    if (destination && entry.sparse) throw sparseFile(path);
    const hash = createHash('sha256');
    let bytes = 0;
    const chunks = tap(entry.chunks, (chunk) => {
      hash.update(chunk);
      bytes += chunk.length;
    });
    await (destination ? workspace.write(destination, chunks) : drain(chunks, workspace.signal));
    if (!entry.sparse) return { type: 'file', bytes, sha256: hash.digest('hex') };
    workspace.notes.notProved.push(
      'The full size and the checksum of sparse files: only their data was read.',
    );
    return { type: 'file', bytes };
  }

  if (entry.type === 'hardlink') {
    const original = safePath(entry.target);
    if (destination && original !== path) {
      await rm(destination, { force: true });
      // The original may be a symbolic link, or lie outside of the part that is extracted.
      await link(join(target, original), destination).catch(() => {});
    }
    return { type: 'file', bytes: 0, sameAs: original };
  }

  return { type: entry.type, bytes: 0 };
}

export async function drain(chunks: Chunks, signal?: AbortSignal): Promise<void> {
  for await (const _ of chunks) signal?.throwIfAborted();
}
