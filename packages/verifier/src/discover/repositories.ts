// The repositories of backup tools, by their layout. Their files say nothing without the tool.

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
    lies: (top) => someFolderHas(top.folder('backup'), 'backup.info'),
  },
  { tool: 'barman', title: 'Barman', lies: (top) => someFolderHas(top.folder('base'), 'backup.info') },
  { tool: 'wal-g', title: 'WAL-G', lies: (top) => has(top, /^(basebackups|wal)_00\d$/) },
  {
    tool: 'pg_probackup',
    title: 'pg_probackup',
    lies: (top) => someFolderHas(top.folder('backups'), 'pg_probackup.conf'),
  },
  { tool: 'kopia', title: 'Kopia', lies: (top) => has(top, /^kopia\.repository(\.f)?$/) },
];

export function repositoryAt(folder: Layout): Repository | undefined {
  return repositories.find(({ lies }) => lies(folder));
}
