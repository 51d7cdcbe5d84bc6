import { stat } from 'node:fs/promises';
import { tap } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { readEdited } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { archiveProblem } from './archive.ts';
import { adaptCreation, adminDatabase, plainCreation } from './databases.ts';
import type { Dump } from './dumps.ts';
import { majorOf, needsVersion } from './installations.ts';
import { execute, listDatabases, psqlOptions } from './queries.ts';
import { replaced } from './script.ts';
import { parallelJobs, type Server } from './server.ts';
import { machineProblem, type ServerError } from './server-log.ts';

/** Where a dump goes that names no database. */
export const defaultDatabase = 'restored';

/** A foreign key between large tables is checked faster by merging them, as hashing misses the CPU's cache. */
const loadSettings = '-c client_min_messages=error -c enable_hashjoin=off';

/** Two jobs keep two cores busy, and sharing one index among workers then only adds work. */
const archiveSettings =
  parallelJobs > 2 ? loadSettings : `${loadSettings} -c max_parallel_maintenance_workers=0`;

export async function loadScript(dump: Dump, server: Server, job: RecoveryJob): Promise<void> {
  const { script } = dump;
  const edits = [...script.edits];
  for (const creation of script.databases) {
    const drop = creation.tokens[2] === 'postgres' ? 'DROP DATABASE IF EXISTS postgres; ' : '';
    edits.push(replaced(creation, drop + (await adaptCreation(server, creation, job.notes))));
  }

  if (script.transactionTimeouts.length > 0) {
    if (server.installation.major < 17)
      edits.push(...script.transactionTimeouts.map((setting) => replaced(setting)));
    if (script.sourceVersion && majorOf(script.sourceVersion) < 17) {
      job.notes.repairs.push(
        `pg_dump ${script.dumperVersion} wrote SET transaction_timeout, which the dump's own server (${script.sourceVersion}) rejects. Remove that line, or dump with the server's version.`,
      );
    }
  }

  // A dump that makes its own database must not find that name taken.
  const database = (!script.connects && dump.database) || defaultDatabase;
  if (!(await listDatabases(server, adminDatabase)).includes(database)) {
    await execute(server, adminDatabase, plainCreation(database, script.encoding));
  }

  server.announce(database);
  const { ok, stderr, error } = await server.attempt('psql', [...psqlOptions, '--file=-'], {
    env: { PGDATABASE: database, PGCLIENTENCODING: 'UTF8', PGOPTIONS: loadSettings },
    input: tap(readEdited(dump.path, edits), (chunk) => job.advance(chunk.length)),
    dump: dump.path,
    maxOutput: 0,
  });
  if (ok) return;

  const line = [...stderr.matchAll(/^psql:<stdin>:(\d+): (?:ERROR|FATAL|error)/gm)][0]?.[1];
  const place = line ? `The statement that ends at line ${line}` : 'The dump';
  if (error) throw blame(error, place, dump, server);
  if (/connection|server closed/.test(stderr))
    throw new Problem('engine_failed', 'PostgreSQL stopped during the restore.');
  throw new Problem('restore_failed', `${place} is not one that psql can run.`);
}

export async function loadArchive(dump: Dump, server: Server, job: RecoveryJob): Promise<void> {
  const { script, database = defaultDatabase } = dump;
  const [creation] = script.databases;
  if (database !== 'postgres' && database !== 'template1') {
    const statement =
      creation && Buffer.from(await adaptCreation(server, creation, job.notes), 'latin1').toString();
    await execute(server, adminDatabase, statement ?? plainCreation(database, script.encoding));
  }
  if (script.createsPublicSchema) await execute(server, database, 'DROP SCHEMA public');

  server.announce(database);
  const args = ['--exit-on-error', '--no-tablespaces', `--jobs=${parallelJobs}`, '--dbname=', dump.path];
  const { ok, stderr, error } = await server.attempt('pg_restore', args, {
    env: { PGDATABASE: database, PGOPTIONS: archiveSettings },
  });
  if (!ok) {
    // An archive that breaks off also makes the server complain of the rows that it was sent.
    const readable = await server.run('pg_restore', ['--file=/dev/null', dump.path]);
    if (!readable.ok) throw archiveProblem(readable.stderr);
    throw error ? blame(error, 'The archive', dump, server) : archiveProblem(stderr);
  }
  job.advance((await stat(dump.path)).size);
}

/** What a server says of syntax, settings and features that another version has. */
const versionStates = ['42601', '42704', '42883', '0A000', '22023'];

function blame(error: ServerError, place: string, { script }: Dump, { installation }: Server): Problem {
  const problem = machineProblem(error);
  if (problem) return problem;

  // A value that has lost its quotes is taken for a column.
  const cause = error.text.replace(/^column "[^"]*" does not exist/, 'a column does not exist');
  const message = `${place} does not restore: ${cause}.`;
  const source = script.sourceVersion ? majorOf(script.sourceVersion) : installation.major;
  const isTooOld = source > installation.major && versionStates.includes(error.state);
  const isTooNew =
    source < installation.major &&
    /SQLSTATE 0A000|configuration parameter|^type "(abs|rel)time/.test(error.text);
  if (isTooOld || isTooNew) return needsVersion(source, installation.version, message);
  return new Problem('restore_failed', message);
}

export async function createStandIns(roles: string[], server: Server): Promise<void> {
  // With fewer rights, a view or an event trigger could fail for want of what the real role has.
  const statements = roles.map((role) => `CREATE ROLE ${quoteIdentifier(role)} SUPERUSER;`);
  await execute(server, 'postgres', [...statements, plainCreation(adminDatabase)].join('\n'));
}
