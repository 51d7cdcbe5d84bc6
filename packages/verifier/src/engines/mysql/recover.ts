import { tap } from '../../bytes.ts';
import { listed } from '../../evidence.ts';
import { Problem } from '../../problem.ts';
import { readEdited } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { quoteIdentifier } from '../identifiers.ts';
import type { Recovered } from '../instance.ts';
import { asksToRun } from '../scripts.ts';
import { compareVersions } from '../versions.ts';
import { count } from './count.ts';
import { type Dump, lineAt, readDump } from './dump.ts';
import { type ClientError, clientError, machineProblem } from './errors.ts';
import { defaultDatabase, finish } from './finish.ts';
import { type Flavour, findServerAndClient, flavours } from './flavours.ts';
import { Server } from './server.ts';

function quoted(...path: string[]): string {
  return path.map((name) => quoteIdentifier(name, '`')).join('.');
}

function seriesOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

export async function recover(flavour: Flavour, job: RecoveryJob): Promise<Recovered> {
  const dump = await readDump(job.path, job.notes);
  if (dump.madeAt) job.madeAt(dump.madeAt, { zoneUnknown: true });

  const programs = await findServerAndClient(flavour, job.wantedVersion);
  const { version } = programs[0];
  job.runsOn(version);
  const server = new Server(flavour, programs, job);
  await server.initialise();
  await server.start();

  const origin = flavours[dump.flavour ?? flavour.name];
  const source = `${origin.title} ${seriesOf(dump.serverVersion ?? version)}`;
  const target = `${flavour.title} ${seriesOf(version)}`;
  const isNewer = origin === flavour && compareVersions(version, dump.serverVersion ?? version) > 0;
  await noteSubstitutes(dump, server, job);
  const error = await load(dump, server, job);
  if (error) throw await blame(error, job, source === target ? undefined : { source, target, isNewer });
  if (source !== target)
    job.notes.notProved.push(`A restore on ${source}, which the backup is from: this one ran on ${target}.`);
  if (dump.hasSystemTables) await server.restartWithoutAccounts();
  const paths = (await server.query(listTables)).map((row) => row.map((name) => name ?? 'NULL'));
  const main = paths[0]?.[0];
  if (main) await server.announce(main);
  return {
    contents: () => count(server, paths),
    dataFolder: server.dataFolder,
    finish: (destination) => finish({ server, standIns: standInsFor(dump), database: main }, destination),
  };
}

/** A view that runs as an account that is not there loads, and cannot be read. */
function standInsFor({ definers }: Dump): string[] {
  return [...definers].filter((account) => account !== '`root`@`localhost`');
}

/** A dump's own settings let the server take its default storage engine for one that it lacks, without a word. */
async function noteSubstitutes(
  { storageEngines }: Dump,
  server: Server,
  { notes }: RecoveryJob,
): Promise<void> {
  const rows = await server.query(
    "SELECT lower(engine) FROM information_schema.engines WHERE support IN ('YES', 'DEFAULT')",
  );
  const missing = [...storageEngines].filter((name) => !rows.flat().includes(name.toLowerCase()));
  if (missing.length === 0) return;
  notes.repairs.push(
    `Used InnoDB for the storage engines that are not installed here: ${listed(missing)}. A real recovery needs them.`,
  );
}

/** Older servers, and MariaDB, take this for a comment. */
const withoutRedoLog = '/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */;';

async function load(
  dump: Dump,
  server: Server,
  { path, notes, advance, durable }: RecoveryJob,
): Promise<ClientError | undefined> {
  const accounts = standInsFor(dump);
  if (accounts.length > 0 && !dump.hasSystemTables) {
    notes.repairs.push(
      `Created stand-ins for accounts that the backup uses and does not hold: ${listed(accounts, 50)}.`,
    );
  }
  if (!dump.hasSystemTables)
    notes.notProved.push('Accounts, their passwords and their grants: the dump holds none.');
  if (dump.footer)
    notes.notProved.push('That rows keep to their foreign keys: the dump turns those checks off.');

  // A dump that makes its own database must not find that name taken.
  const database = (!dump.createsDatabase && dump.database) || defaultDatabase;
  const standIns = accounts.map(
    (account) => `CREATE USER IF NOT EXISTS ${account}; GRANT ALL ON *.* TO ${account};`,
  );
  await server.query(
    [durable ? '' : withoutRedoLog, `CREATE DATABASE IF NOT EXISTS ${quoted(database)};`, ...standIns].join(
      '\n',
    ),
  );

  await server.announce(database);
  const input = tap(readEdited(path, dump.edits), (chunk) => advance(chunk.length));
  const { ok, stderr } = await server.client([`--database=${database}`], { input, dump: path, maxOutput: 0 });
  return ok ? undefined : clientError(stderr);
}

interface Versions {
  source: string;
  target: string;
  isNewer: boolean;
}

/** What a server says of settings, collations, functions, system tables and rules that another version has. */
const versionErrors = [
  1050, 1067, 1101, 1115, 1193, 1231, 1273, 1305, 3554, 3723, 3758, 3763, 3770, 3814, 6125,
];

const clientCommand = /^\s*(?:(system|source|tee|pager|edit)\s|(\\[!.TPe]))|;\s*(\\!)/i;

async function blame(
  error: ClientError,
  { path }: RecoveryJob,
  versions: Versions | undefined,
): Promise<Problem> {
  const { number, line = 0, text } = error;
  const statement = await lineAt(path, line);
  const command = [0, 1064].includes(number) && clientCommand.exec(statement)?.slice(1).find(Boolean);
  if (command) return asksToRun(line, `the client's ${command}`);
  if (number === 1290 && text.includes('secure-file-priv')) return asksToRun(line, 'a file on the server');

  // A value that has lost its quotes is taken for a column, or for a function.
  const mayBeValue = [1054, 1305].includes(number) && /^(INSERT|REPLACE) /i.test(statement);
  const cause = mayBeValue ? `an unknown name among its values (error ${number})` : text;
  const message = `The statement at line ${line} does not restore: ${cause}.`;
  // A newer server knows an older one's syntax, but for that of replication.
  const isOtherSyntax =
    number === 1064 && (!versions?.isNewer || /^(CHANGE MASTER|\w+ SLAVE)/.test(statement));
  if (versions && (versionErrors.includes(number) || isOtherSyntax)) {
    return new Problem(
      'version_mismatch',
      `${message} It needs ${versions.source}, and the restore has ${versions.target}.`,
      `Install ${versions.source}, or set the plan's engine and engineVersion to it, or name an image of that version.`,
    );
  }
  return machineProblem(error) ?? new Problem('restore_failed', message);
}

const listTables = `
  SELECT table_schema, table_name FROM information_schema.tables
  WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
    AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1, 2`;
