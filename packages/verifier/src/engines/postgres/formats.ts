import { startsWith } from '../../bytes.ts';
import type { Folder } from '../../fetch/folder.ts';
import { isTar } from '../../fetch/tar.ts';
import { isPartial } from '../../sources/names.ts';

export function dumpFormat(head: Buffer): string | undefined {
  if (startsWith(head, 'PGDMP')) return 'postgres-custom';
  const text = head.toString('latin1');
  if (text.slice(0, 512).includes('\0')) return undefined;
  // Further on, such a line could be a row in another engine's dump.
  const header = /^-- PostgreSQL database (cluster )?dump\r?$/m.exec(text.split(/^INSERT /m, 1)[0] ?? '');
  if (!header) return undefined;
  return header[1] ? 'postgres-dumpall' : 'postgres-plain';
}

export async function stageFolder(folder: Folder): Promise<string | undefined> {
  // A tar dump is a directory dump in an archive.
  if (await folder.has('toc.dat')) return 'postgres-directory';
  if ((await folder.has('PG_VERSION')) && (await folder.has('global/pg_control')))
    return 'postgres-basebackup';

  const names = (await folder.members()).map(({ name }) => name);
  if (names.some((name) => /^base\.tar(\.|$)/.test(name))) return stageBaseTars(folder, names);
  return stageDumps(folder);
}

/** pg_basebackup names its archives, and each has its place in the data directory. */
async function stageBaseTars(folder: Folder, names: string[]): Promise<string> {
  for (const name of names) {
    const part = /^(base|pg_wal|\d+)\.tar(\.\w+)*$/.exec(name)?.[1];
    if (part === 'base') await folder.untar(name, '.');
    else if (part) await folder.untar(name, part === 'pg_wal' ? part : `pg_tblspc/${part}`);
  }
  return 'postgres-basebackup';
}

/** Enough for any cluster. A folder with more is a tree of ordinary files. */
const maxMembers = 2000;

/** Roles and tablespaces from `pg_dumpall --globals-only`, and one dump for each database. */
async function stageDumps(folder: Folder): Promise<string | undefined> {
  const members = (await folder.members()).filter(({ name }) => !isPartial(name));
  if (members.length < 2 || members.length > maxMembers) return undefined;

  const files = members.filter(({ isFolder }) => !isFolder).map(({ name }) => name);
  let hasGlobals = false;
  for (const name of files) {
    hasGlobals ||= /^globals\b/.test(name) || dumpFormat(await folder.head(name)) === 'postgres-dumpall';
  }
  if (!hasGlobals || !(await holdsDump(folder, files))) return undefined;

  for (const name of files) {
    if (isTar(await folder.head(name))) await folder.untar(name, `${name}.d`);
    else await folder.unwrap(name);
  }
  return 'postgres-folder';
}

async function holdsDump(folder: Folder, files: string[]): Promise<boolean> {
  for (const name of files) if (dumpFormat(await folder.head(name))) return true;
  return false;
}
