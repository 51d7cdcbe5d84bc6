// The repositories of backup tools, by their layout. Their files say nothing without the tool.
import { posix } from 'node:path';
import { type SourceType, sourceCatalogue } from '@restoreproof/workflows/catalogue';
import type { FolderOutline } from '../engines/engine.ts';
import { Problem } from '../problem.ts';

/** As much of a folder as it takes to tell. */
export interface Layout {
  members: { name: string }[];
  folder(name: string): Layout;
}

export interface Repository {
  /** The source's type, where there is one for it. */
  tool: string;
  title: string;
  lies(folder: Layout): boolean;
  /** A file that shows a folder to be a part of one. */
  mark?: RegExp;
}

const has = ({ members }: Layout, ...wanted: (string | RegExp)[]) =>
  wanted.every((one) =>
    members.some(({ name }) => (typeof one === 'string' ? name === one : one.test(name))),
  );

const someFolderHas = (parent: Layout, file: string) =>
  parent.members.some(({ name }) => has(parent.folder(name), file));

const repositories: Repository[] = [
  { tool: 'restic', title: 'restic', lies: (top) => has(top, 'config', 'keys', /^(data|snapshots)$/) },
  { tool: 'borg', title: 'Borg', lies: (top) => has(top, 'config', 'data', /^(index|hints)\.\d+$/) },
  {
    tool: 'pgbackrest',
    title: 'pgBackRest',
    mark: /^(archive\.info|backup\.(info|manifest)\.copy)$/,
    lies: (top) => someFolderHas(top.folder('backup'), 'backup.info'),
  },
  {
    tool: 'barman',
    title: 'Barman',
    mark: /^xlog\.db$/,
    lies: (top) => someFolderHas(top.folder('base'), 'backup.info'),
  },
  {
    tool: 'wal-g',
    title: 'WAL-G',
    mark: /_backup_stop_sentinel\.json$/,
    lies: (top) => has(top, /^(basebackups|wal)_00\d$/),
  },
  {
    tool: 'pg_probackup',
    title: 'pg_probackup',
    mark: /^(pg_probackup\.conf|backup\.control)$/,
    lies: (top) => someFolderHas(top.folder('backups'), 'pg_probackup.conf'),
  },
  { tool: 'kopia', title: 'Kopia', lies: (top) => has(top, /^kopia\.repository(\.f)?$/) },
];

export function repositoryAt(folder: Layout): Repository | undefined {
  return repositories.find(({ lies }) => lies(folder));
}

/** Every file of a repository can be read while the backups in it are lost. */
export function refuseRepositories(top: FolderOutline): void {
  const paths = [''];
  for (const path of paths) {
    const folder = path ? top.folder(path) : top;
    const found = repositoryAt(folder) ?? repositories.find(({ mark }) => mark && has(folder, mark));
    if (found) throw notPlainFiles(found, path);
    for (const { name, isFolder } of folder.members) if (isFolder) paths.push(posix.join(path, name));
  }
}

function notPlainFiles({ tool, title }: Repository, path: string): Problem {
  const advice =
    tool in sourceCatalogue
      ? `Name it as ${sourceCatalogue[tool as SourceType].argument.form}, or with the source type ${tool}.`
      : 'Restoreproof does not read it. Restore it with its own tool, and verify the result.';
  return new Problem(
    'format_unsupported',
    `The backup holds a ${title} repository${path && `, in ${path}`}. Reading its files would not show that it restores.`,
    `${advice} To check it as plain files, set the engine to files.`,
  );
}
