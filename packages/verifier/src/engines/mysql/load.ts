// Loads a dump with stock settings. Where that stops at something that a DBA would get past, it goes on from there.
import { tap } from '../../bytes.ts';
import { listed } from '../../evidence.ts';
import { type Place, readEdited, resumedAt } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { lineAt } from '../lines.ts';
import { blame, type Versions } from './blame.ts';
import type { Dump } from './dump.ts';
import { classOf } from './error-classes.ts';
import { type ClientError, clientError } from './errors.ts';
import type { Server } from './server.ts';
import { provideStandIns } from './stand-ins.ts';

/** Older servers, and MariaDB, take this for a comment. */
const withoutRedoLog = '/*!80021 ALTER INSTANCE DISABLE INNODB REDO_LOG */;';

/** mysqldump allows these dates by itself. Some exporters leave it to the server, and WordPress is full of them. */
const allowingZeroDates = "sql_mode=REPLACE(REPLACE(@@sql_mode, 'NO_ZERO_IN_DATE', ''), 'NO_ZERO_DATE', '')";

export async function load(
  dump: Dump,
  server: Server,
  job: RecoveryJob,
  versions: Versions | undefined,
): Promise<void> {
  const { notes } = job;
  const creation = `CREATE DATABASE IF NOT EXISTS ${quoteIdentifier(dump.database, '`')};`;
  await server.query(job.durable ? creation : `${withoutRedoLog}\n${creation}`);
  await provideStandIns(dump, server, notes);
  await server.announce(dump.database);
  if (!dump.hasSystemTables)
    notes.notProved.push('Accounts, their passwords and their grants: the dump holds none.');
  if (dump.skipsForeignKeys)
    notes.notProved.push('That rows keep to their foreign keys: the dump turns those checks off.');

  const settings: string[] = [];
  const leftOut: string[] = [];
  for (let from: Place = { start: 0, line: 1 }; ; ) {
    const error = await loadFrom(from, settings, dump, server, job);
    if (!error) break;

    const { setting, excusesView, what } = classOf(error);
    const definition = dump.definitions.get(error.line ?? 0);
    if (definition && setting && !settings.includes(setting)) {
      settings.push(setting);
      notes.repairs.push(
        `Loaded with ${setting}, since a server's defaults refuse ${what}, as at line ${error.line}.`,
      );
      from = { start: definition.first.start, line: definition.first.number };
    } else if (definition?.view && excusesView) {
      leftOut.push(definition.view);
      notes.repairs.push(
        `Left out the view ${definition.view}, which reads what the backup does not hold: ${error.text}.`,
      );
      from = { start: definition.last.end, line: definition.last.number };
    } else {
      throw blame(error, await lineAt(job.path, error.line ?? 0), versions);
    }
  }
  if (leftOut.length > 0) notes.notProved.push(`The views that were left out: ${listed(leftOut)}.`);
}

async function loadFrom(
  from: Place,
  settings: string[],
  dump: Dump,
  server: Server,
  { path, notes, advance }: RecoveryJob,
): Promise<ClientError | undefined> {
  const allowsZeroDates = !dump.setsSqlMode && server.flavour.name === 'mysql';
  const all = allowsZeroDates ? [...settings, allowingZeroDates] : settings;
  const args = [
    `--database=${dump.database}`,
    ...(all.length > 0 ? [`--init-command=SET ${all.join(', ')}`] : []),
  ];

  const session = dump.session.filter(({ line }) => line < from.line).map(({ text }) => text);
  let hasZeroDates = false;
  const input = tap(readEdited(path, resumedAt(from, session, dump.edits)), (chunk) => {
    advance(chunk.length);
    hasZeroDates ||= allowsZeroDates && chunk.includes('0000-00-00');
  });

  const { ok, stderr } = await server.client(args, { input, dump: path, maxOutput: 0 });
  if (hasZeroDates) {
    notes.repairs.push(
      'Took NO_ZERO_DATE and NO_ZERO_IN_DATE out of sql_mode, since the dump holds such dates and sets no mode.',
    );
  }
  return ok ? undefined : clientError(stderr);
}
