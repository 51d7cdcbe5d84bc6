// What the sandbox of a user's command shows of this machine, beyond the installed programs.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isRoot, nobody } from '../programs/unprivileged.ts';
import { installedParts, liesIn, type Mount } from './mounts.ts';

export interface CommandFiles {
  /** Folders and files that commands may read. */
  shown: string[];
  /** Those that they may not, wherever they lie. */
  hidden: string[];
}

/** Where the sources' tools look for credentials. */
const inHome = ['.aws', '.ssh', '.gnupg', '.config', '.netrc', '.pgpass', '.my.cnf', '.local/state'];
const namesCredentials =
  /^(AWS|RESTIC|BORG|AGE|GNUPG|GPG|PGBACKREST|GOOGLE|AZURE)\w*(FILE|HOME|DIR|IDENTITY|CREDENTIALS)$/;

/** The sandbox has its own of these. */
const isSandboxOwn = (path: string) =>
  path === '/' || /^\/(proc|dev|sys|etc|scratch|restoreproof)(\/|$)/.test(path);

export function searchPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** A folder of PATH comes with its libraries, so that a virtual environment or a version manager's Node works. */
function installationAt(folder: string): string[] {
  const prefix = dirname(folder);
  // The system's own are in every sandbox.
  if (['/', '/usr', '/usr/local'].includes(prefix) && /^s?bin$/.test(basename(folder))) return [];
  const isPersonal = prefix === homedir() || prefix === join(homedir(), '.local');
  if (basename(folder) !== 'bin' || isPersonal) return [folder];
  return [...installedParts(prefix), join(prefix, 'pyvenv.cfg')];
}

/**
 * The sandbox has a /tmp of its own, and root's runs as the user nobody, who may not enter a folder from mktemp. Such
 * a folder's members are shown one by one.
 */
function membersOf(path: string): string[] {
  const stats = statSync(path);
  const isClosed = isRoot() && stats.uid !== nobody && (stats.mode & 0o005) !== 0o005;
  if (!stats.isDirectory() || !(isClosed || path === '/tmp')) return [path];
  const members = readdirSync(path, { withFileTypes: true });
  return members
    .filter((member) => member.isFile() || member.isDirectory())
    .map(({ name }) => join(path, name));
}

export function commandMounts({ shown, hidden }: CommandFiles): {
  readable: Mount[];
  folders: string[];
  hidden: string[];
} {
  const credentials = [
    ...hidden,
    ...inHome.map((name) => join(homedir(), name)),
    ...Object.entries(process.env).flatMap(([name, value = '']) =>
      namesCredentials.test(name) ? value : [],
    ),
  ]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path));

  const readable: Mount[] = [];
  const wanted = [...shown, ...searchPath().flatMap(installationAt)];
  for (const target of wanted
    .filter((path) => existsSync(path) && !isSandboxOwn(path))
    .flatMap(membersOf)
    .sort()) {
    if (!readable.some((mount) => liesIn(target, mount.target)))
      readable.push({ source: realpathSync(target), target });
  }

  const inView = readable.flatMap(({ source, target }) =>
    credentials.filter((path) => liesIn(path, source)).map((path) => target + path.slice(source.length)),
  );
  const outermost = inView.filter((path) => !inView.some((other) => other !== path && liesIn(path, other)));
  const folders = shown.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  return { readable, folders, hidden: [...new Set(outermost)] };
}
