// Loads a script with psql. Where that stops at something that a DBA would get past, it goes on from there.
import { tap } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { asBytes, type Edit, type Place, readEdited, resumedAt } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { blame } from './blame.ts';
import { adaptCreation, adminDatabase, plainCreation } from './databases.ts';
import type { Dump } from './dumps.ts';
import { majorOf } from './installations.ts';
import { missingIn, omissionFor } from './outside.ts';
import { timescaleNote, timescaleStep } from './preloads.ts';
import { execute, listDatabases, psqlOptions } from './queries.ts';
import { replaced } from './script.ts';
import { ScriptPosition } from './script-position.ts';
import type { Server } from './server.ts';
import type { ServerError } from './server-log.ts';
import { noteOmission, standInsFor } from './stand-ins.ts';
import { unquote } from './statements.ts';
import { defaultDatabase } from './targets.ts';

/** A foreign key between large tables is checked faster by merging them, as hashing misses the CPU's cache. */
export const loadSettings = '-c client_min_messages=error -c enable_hashjoin=off';

/** A dump that makes its own database must not find that name taken. */
export function firstDatabase({ script, database }: Dump): string {
  return (!script.connects && database) || defaultDatabase;
}

export async function loadScript(dump: Dump, server: Server, job: RecoveryJob): Promise<void> {
  const { script } = dump;
  const edits = await editsFor(dump, server, job);
  await createDatabases(dump, server, job);
  server.announce(firstDatabase(dump));

  using position = new ScriptPosition(dump.path, edits);
  const tried = new Set<string>();
  const leftOut = new Set<string>();
  let from: Place = { start: 0, line: 1 };
  let before: string[] = [];
  for (;;) {
    const stop = await runScript(dump, resumedAt(from, before, edits), server, job);
    if (!stop) break;

    const { error, line } = stop;
    // In a script that people wrote, a line number does not say which statements have run.
    const piece = line && script.exporter ? position.statementAt(line) : undefined;
    const failure = { error, place: placeOf(line), statement: piece?.text };
    if (!piece || position.isInTransaction) throw blame(failure, script.sourceVersion, server.installation);

    const standIns = await standInsFor(error, server.installation);
    const standIn = standIns.find(({ statement }) => !tried.has(`${piece.start} ${statement}`));
    const omission = omissionFor(error, piece.text);
    // Such as the owner or the comment of a view that was left out.
    const isAboutOmitted =
      !/^(COPY|INSERT) /i.test(piece.text) && leftOut.has(missingIn(error)?.name ?? '\0');
    before = [...position.session];
    if (standIn) {
      tried.add(`${piece.start} ${standIn.statement}`);
      job.notes.repairs.push(standIn.repair);
      before.push(asBytes(standIn.statement));
      from = piece;
    } else if (omission || isAboutOmitted) {
      if (omission) noteOmission(omission, error, job.notes);
      if (omission) leftOut.add(omission.name);
      from = { start: piece.end, line: piece.line + piece.text.split('\n').length - 1 };
    } else {
      throw blame(failure, script.sourceVersion, server.installation);
    }
  }

  for (const { database = firstDatabase(dump), schema, name } of script.extensions) {
    if (name === 'timescaledb') await execute(server, database, timescaleStep('post', schema));
  }
}

function placeOf(line: number | undefined): string {
  return line ? `The statement that ends at line ${line}` : 'The dump';
}

async function editsFor({ script }: Dump, server: Server, { notes }: RecoveryJob): Promise<Edit[]> {
  const edits = [...script.edits];
  for (const creation of script.databases) {
    const drop = creation.tokens[2] === 'postgres' ? 'DROP DATABASE IF EXISTS postgres; ' : '';
    edits.push(replaced(creation, drop + (await adaptCreation(server, creation, notes))));
  }
  for (const { name, schema, statement } of script.extensions) {
    if (name !== 'timescaledb') continue;
    edits.push(replaced(statement, `${statement.text} ${asBytes(timescaleStep('pre', schema))}`));
    notes.repairs.push(timescaleNote);
  }

  if (script.transactionTimeouts.length > 0) {
    if (server.installation.major < 17)
      edits.push(...script.transactionTimeouts.map((setting) => replaced(setting)));
    if (script.sourceVersion && majorOf(script.sourceVersion) < 17) {
      notes.repairs.push(
        `pg_dump ${script.dumperVersion} wrote SET transaction_timeout, which the dump's own server (${script.sourceVersion}) rejects. Remove that line, or dump with the server's version.`,
      );
    }
  }
  return edits;
}

/** The one that the script starts in, and those that it connects to without creating them. */
async function createDatabases(dump: Dump, server: Server, { notes }: RecoveryJob): Promise<void> {
  const { script } = dump;
  const created = script.databases.map(({ tokens }) => unquote(tokens[2] ?? ''));
  const existing = await listDatabases(server, adminDatabase);
  const named = [...script.targets].filter((name) => !created.includes(name) && !existing.includes(name));
  if (named.length > 0)
    notes.repairs.push(`Created the databases that the dump loads into: ${named.join(', ')}.`);

  for (const name of new Set([firstDatabase(dump), ...named])) {
    if (!existing.includes(name)) await execute(server, adminDatabase, plainCreation(name, script.encoding));
  }
}

async function runScript(
  dump: Dump,
  edits: Edit[],
  server: Server,
  job: RecoveryJob,
): Promise<{ error: ServerError; line?: number } | undefined> {
  const { ok, stderr, error } = await server.attempt('psql', [...psqlOptions, '--file=-'], {
    env: { PGDATABASE: firstDatabase(dump), PGCLIENTENCODING: 'UTF8', PGOPTIONS: loadSettings },
    input: tap(readEdited(dump.path, edits), (chunk) => job.advance(chunk.length)),
    dump: dump.path,
    maxOutput: 0,
  });
  if (ok) return undefined;

  const line = Number(/^psql:<stdin>:(\d+): (?:ERROR|FATAL|error)/m.exec(stderr)?.[1]) || undefined;
  if (error) return { error, line };
  if (/connection|server closed/.test(stderr))
    throw new Problem('engine_failed', 'PostgreSQL stopped during the restore.');
  throw new Problem('restore_failed', `${placeOf(line)} is not one that psql can run.`);
}
