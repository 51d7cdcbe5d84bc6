// Loads a dump into a user's server. MySQL cannot take back a CREATE, so a table marks the load until it is whole.
import { tap } from '../../../bytes.ts';
import { Problem } from '../../../problem.ts';
import { findPrograms } from '../../../programs/find.ts';
import { applyEdits, readEdited } from '../../edits.ts';
import type { ServerLoader } from '../../engine.ts';
import { keyOf } from '../../identifiers.ts';
import type { Contents } from '../../instance.ts';
import { notSent } from '../../user-server.ts';
import { versionIn } from '../../versions.ts';
import type { Client } from '../client.ts';
import { count } from '../count.ts';
import { readDump } from '../dump.ts';
import { type ClientError, clientError } from '../errors.ts';
import { defaultDatabase } from '../finish.ts';
import { flavours } from '../flavours.ts';
import { asOneScript } from '../mydumper/join.ts';
import { editsForServer } from './edits.ts';
import { connectToEmpty } from './remote.ts';

const unfinishedTable = 'restoreproof_unfinished';

const listTables = `
  SELECT table_schema, table_name FROM information_schema.tables
  WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 2`;

export const loader: ServerLoader = {
  programs: () => flavours.mariadb.clients.flatMap((name) => findPrograms(name)),

  async requireEmpty(server) {
    await connectToEmpty(server);
  },

  async load(job, server) {
    if (job.format.endsWith('-mydumper'))
      return asOneScript(job, (joined) => loader.load({ ...joined, format: 'mysql-dump' }, server));
    if (!/-(dump|script)$/.test(job.format))
      throw notSent('Only a dump can be loaded into a server. Restore data files with --to.');
    const remote = await connectToEmpty(server);
    job.runsOn(versionIn(String(await remote.query('SELECT VERSION()'))) ?? '0');

    const dump = await readDump(job.path, job.notes);
    if (dump.madeAt) job.madeAt(dump.madeAt, { zoneUnknown: true });
    await applyEdits(job.path, dump.edits);
    const { edits, database, hasTriggersOrFunctions } = editsForServer(job.path, job.notes);
    if (hasTriggersOrFunctions) await requireRightToCreate(remote);

    await remote.query(`CREATE TABLE ${unfinishedTable} (id int PRIMARY KEY)`);
    const input = tap(readEdited(job.path, edits), (chunk) => job.advance(chunk.length));
    const { ok, stderr } = await remote.client([], { input, maxOutput: 0 });
    if (!ok) throw blame(clientError(stderr));
    await remote.query(`DROP TABLE ${unfinishedTable}`);

    const paths = (await remote.query(listTables)).map((row) => row.map(String));
    const ownName = database ?? dump.database ?? defaultDatabase;
    return { contents: async () => renamed(await count(remote, paths), server.database, ownName) };
  },
};

const needsSuper = `
  SELECT @@log_bin AND NOT @@log_bin_trust_function_creators AND NOT EXISTS (
    SELECT 1 FROM information_schema.user_privileges
    WHERE privilege_type = 'SUPER' AND replace(grantee, '''', '') = CURRENT_USER())`;

async function requireRightToCreate(remote: Client): Promise<void> {
  if (String(await remote.query(needsSuper)) !== '1') return;
  throw new Problem(
    'destination_refused',
    'The dump has triggers or functions, which only a superuser may make while the server keeps a binary log. Nothing was sent to the server.',
    "Set log_bin_trust_function_creators to 1 among the server's parameters.",
  );
}

/** Rows that break their own keys and types are the backup's fault. Anything else may be this server's. */
const rowErrors = [1048, 1062, 1136, 1264, 1292, 1366, 1406];

function blame({ number, line, text }: ClientError): Problem {
  const message = `The statement at line ${line ?? '?'} does not load: ${text}. What came before it is in the database, beside the table ${unfinishedTable}.`;
  return rowErrors.includes(number)
    ? new Problem('restore_failed', message)
    : new Problem(
        'destination_refused',
        message,
        'Give the server or the user what is missing, and load into a new database. `verify` shows whether the backup itself is sound.',
      );
}

/** A plan's assertions know the database by the name that the backup gives it. */
function renamed({ tables = [], queries, newest }: Contents, actual: string, ownName: string): Contents {
  const pathIn = (database: string, path: string[]) => [database, ...path.slice(1)];
  return {
    tables: tables.map((table) => {
      const path = pathIn(ownName, table.path);
      return { ...table, key: keyOf(path), path, database: ownName };
    }),
    queries: queries && { ...queries, databases: [ownName], run: (query) => queries.run(query, actual) },
    newest:
      newest &&
      ((table, column) => newest({ ...table, path: pathIn(actual, table.path), database: actual }, column)),
  };
}
