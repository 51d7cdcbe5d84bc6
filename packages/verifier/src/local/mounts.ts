// What a sandbox may see of this machine: programs and their libraries, and nobody's files.
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { nobody } from '../programs/unprivileged.ts';

const systemPrefixes = ['/usr', '/usr/local'];
const programFolders = ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec'];
const loaderFiles = ['/etc/ld.so.cache', '/etc/alternatives'];
/** MongoDB's allocator aborts without it. */
const processorList = '/sys/devices/system/cpu/possible';

export interface Mount {
  source: string;
  target: string;
}

export function liesIn(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** /bin and its kin, which are links into /usr on most systems. */
function rootFolders(areLinks: boolean): string[] {
  const paths = programFolders.map((name) => `/${name}`);
  return paths.filter((path) => existsSync(path) && lstatSync(path).isSymbolicLink() === areLinks);
}

export function rootLinks(): string[] {
  return rootFolders(true).flatMap((path) => ['--symlink', readlinkSync(path), path]);
}

export function programMounts(programs: string[]): Mount[] {
  const paths = [
    ...systemPrefixes.flatMap(installedParts),
    ...rootFolders(false),
    ...loaderFiles,
    processorList,
    // A program knows its prefix by the path that it was installed under, which may lead through a link.
    ...programs.flatMap((program) => [program, realpathSync(program)]).flatMap(installationOf),
  ];

  const covered = rootFolders(true);
  const mounts: Mount[] = [];
  for (const path of paths) {
    if (covered.some((folder) => liesIn(path, folder)) || !existsSync(path)) continue;
    covered.push(path);
    mounts.push({ source: realpathSync(path), target: path });
  }
  return mounts;
}

export function installedParts(prefix: string): string[] {
  return [...programFolders, 'share'].map((name) => join(prefix, name));
}

function installationOf(program: string): string[] {
  const prefix = dirname(dirname(program));
  const isPersonal = prefix === homedir() || prefix === join(homedir(), '.local');
  return isPersonal || prefix === '/' ? [program] : [...installedParts(prefix), program];
}

/** The topmost folder above `path` that the user nobody may not enter. */
export function closedFolderAbove(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  const { uid, mode } = statSync(parent);
  return closedFolderAbove(parent) ?? (uid === nobody || mode & 0o001 ? undefined : parent);
}
