// Tells a tree of ordinary files from a folder of backups, which would pass as files whatever their state.
import { join } from 'node:path';
import { engines } from '../engines/registry.ts';
import { isRemark } from '../sources/names.ts';
import type { Folder } from './folder.ts';
import { recogniseByContent } from './recognise.ts';
import { isTar } from './tar.ts';

interface Survey {
  /** The files at the top that an engine recognises. */
  dumps: string[];
  /** The paths of all that look like backups. */
  backups: string[];
  holdsOtherFiles: boolean;
}

/** Looking into every file of a large tree would cost more than its note is worth. */
const maxFilesProbed = 50;

const backupName = /\.(sql|dump|pgdump|rdb|sqlite3?|tar|tgz)(\.(gz|zst|xz|bz2|lz4|zip|age|gpg))*$/i;

/** The name counts too, since a backup that is empty, damaged or encrypted has no content to be known by. */
export function looksLikeBackup(name: string, head: Buffer): boolean {
  return backupName.test(name) || isTar(head) || recogniseByContent(head) !== undefined;
}

export async function survey(folder: Folder): Promise<Survey> {
  const found: Survey = { dumps: [], backups: [], holdsOtherFiles: false };
  let probed = 0;
  for await (const { path, isFolder } of shallowestFirst(folder)) {
    if (isFolder) {
      found.backups.push(path);
    } else {
      const head = await folder.head(path);
      if (looksLikeBackup(path, head)) found.backups.push(path);
      else found.holdsOtherFiles = true;
      if (!path.includes('/') && recogniseByContent(head)) found.dumps.push(path);
    }
    probed += 1;
    if (probed === maxFilesProbed) break;
  }
  return found;
}

/** The files, but for those in a folder that is itself one backup, which comes in their place. */
async function* shallowestFirst(root: Folder): AsyncIterable<{ path: string; isFolder: boolean }> {
  const folders = [''];
  for (const parent of folders) {
    const members = await root.folder(parent).members();
    const names = members.map(({ name }) => name);
    if (parent && engines.some((engine) => engine.isBackupFolder?.(names))) {
      yield { path: parent, isFolder: true };
      continue;
    }
    for (const { name, isFolder } of members) {
      if (isFolder) folders.push(join(parent, name));
      else if (!isRemark(name)) yield { path: join(parent, name), isFolder };
    }
  }
}
