import { constants, copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { listed } from '../../evidence.ts';
import { Problem } from '../../problem.ts';
import { requireProgram } from '../../programs/find.ts';
import type { RecoveryJob } from '../engine.ts';
import { keyOf, quoteIdentifier } from '../identifiers.ts';
import { type Contents, QueryError, type Recovered } from '../instance.ts';
import { meets, wrongVersion } from '../versions.ts';
import { loadDump } from './dump.ts';
import { checkFile } from './file.ts';
import { checkIntegrity } from './integrity.ts';
import { Shell } from './shell.ts';

const listTables = `
  SELECT json_quote(sqlite_version());
  SELECT json_object('name', name, 'sql', iif(rootpage = 0, sql, NULL)) FROM sqlite_schema
    WHERE type = 'table' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name;`;

// A virtual table keeps its index in tables of its own, which have rows even when it has none.
const listShadowsAndModules = `
  SELECT json_group_array(name) FROM pragma_table_list WHERE type = 'shadow';
  SELECT json_group_array(lower(name)) FROM pragma_module_list;`;

interface Listed {
  name: string;
  /** Only for a virtual table. */
  sql: string | null;
}

const fileName = 'restored.db';

export async function recover(job: RecoveryJob): Promise<Recovered> {
  const isFile = job.format === 'sqlite';
  const file = isFile ? job.path : join(job.workFolder, fileName);
  const shell = new Shell(file);
  job.listensAt(shell.endpoint());
  try {
    await (isFile ? checkFile(job, shell) : loadDump(job, shell));
    const [version, ...found] = (await shell.json(listTables)) as [string, ...Listed[]];
    job.runsOn(version);
    if (!meets(version, job.wantedVersion)) throw wrongVersion('SQLite', job.wantedVersion, [version]);

    // The integrity check may change its file, to do without what only the application defines.
    const dataFolder = join(job.workFolder, 'data');
    if (job.durable) await copyInto(dataFolder, file, shell);
    await checkIntegrity(shell, job.notes);
    return {
      contents: () => count(found, shell, job).catch(explain),
      dataFolder,
      finish: async ({ path }) => ({ connect: [requireProgram('sqlite3'), join(path, fileName)] }),
    };
  } catch (error) {
    return explain(error);
  }
}

async function copyInto(folder: string, file: string, shell: Shell): Promise<void> {
  await shell.query('PRAGMA wal_checkpoint(TRUNCATE)', { writes: true });
  await mkdir(folder, { mode: 0o700 });
  await copyFile(file, join(folder, fileName), constants.COPYFILE_FICLONE);
}

function explain(error: unknown): never {
  if (!(error instanceof QueryError)) throw error;
  if (/^(no such|unknown function)/.test(error.message)) {
    throw new Problem(
      'extension_missing',
      `The database needs something that sqlite3 lacks: ${error.message}.`,
    );
  }
  throw new Problem('backup_corrupt', `SQLite cannot read the database: ${error.message}.`);
}

async function count(found: Listed[], shell: Shell, job: RecoveryJob): Promise<Contents> {
  const names = await countable(found, shell, job);
  // A plain count(*) would walk the smallest index instead of the table.
  const statements = names.map((name) => `SELECT count(*) FROM ${quoteIdentifier(name)} NOT INDEXED;`);
  const counts = await shell.json<number>(statements.join('\n'));

  return {
    tables: names.map((name, index) => ({ key: keyOf([name]), path: [name], rows: counts[index] ?? 0 })),
    queries: { language: 'sql', databases: [], run: (query) => shell.query(query) },
    async newest({ path }, column) {
      // Unqualified, a quoted name that is no column would be taken for a string.
      const query = `SELECT max(t.${quoteIdentifier(column)}) FROM ${quoteIdentifier(path.join())} t`;
      return (await shell.query(query))[0]?.[0];
    },
  };
}

async function countable(tables: Listed[], shell: Shell, { notes }: RecoveryJob): Promise<string[]> {
  if (tables.every(({ sql }) => sql === null)) return tables.map(({ name }) => name);

  const [shadows = [], modules = []] = await shell.json<string[]>(listShadowsAndModules);
  const lacksModule = ({ sql }: Listed) =>
    sql !== null && !modules.includes(/\busing\s+\W?(\w+)/i.exec(sql)?.[1]?.toLowerCase() ?? '');
  const unreadable = tables.filter(lacksModule).map(({ name }) => name);
  if (unreadable.length > 0) {
    notes.notProved.push(
      `The virtual tables ${listed(unreadable)}: their modules belong to the application.`,
    );
  }
  return tables
    .map(({ name }) => name)
    .filter((name) => !shadows.includes(name) && !unreadable.includes(name));
}
