import { startsWith } from '../../bytes.ts';
import type { Folder, Member } from '../../fetch/folder.ts';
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
  const names = await namesIn(folder);
  if (isDirectoryDump(names)) return 'postgres-directory';
  if (holdsBaseTars(names)) return stageBaseTars(folder, names);
  if (isDataDirectory(names)) return 'postgres-basebackup';
  return stageDumps(folder);
}

export function isBackupFolder(names: string[]): boolean {
  return isDirectoryDump(names) || holdsBaseTars(names) || isDataDirectory(names);
}

function holdsBaseTars(names: string[]): boolean {
  return names.some((name) => /^(base|pg_wal)\.tar(\.|$)/.test(name));
}

async function namesIn(folder: Folder): Promise<string[]> {
  return (await folder.members()).map(({ name }) => name);
}

/** A tar dump is one too, once unpacked. One that was interrupted lacks toc.dat, and must not pass as ordinary files. */
export function isDirectoryDump(names: string[]): boolean {
  const isData = (name: string) => /^(\d+\.dat|blob_\d+\.dat|blobs(_\d+)?\.toc)(\.(gz|lz4|zst))?$/.test(name);
  return names.includes('toc.dat') || (names.length > 0 && names.every(isData));
}

/** pg_basebackup writes the label first and pg_control last, so an interrupted one is known too. */
function isDataDirectory(names: string[]): boolean {
  return names.includes('backup_label') || (names.includes('PG_VERSION') && names.includes('global'));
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
  if (!hasGlobals || !(await holdsDump(folder, members))) return undefined;

  for (const name of files) {
    if (isTar(await folder.head(name))) await folder.untar(name, `${name}.d`);
    else await folder.unwrap(name);
  }
  return 'postgres-folder';
}

async function holdsDump(folder: Folder, members: Member[]): Promise<boolean> {
  for (const { name, isFolder } of members) {
    if (isFolder ? isDirectoryDump(await namesIn(folder.folder(name))) : dumpFormat(await folder.head(name)))
      return true;
  }
  return false;
}
