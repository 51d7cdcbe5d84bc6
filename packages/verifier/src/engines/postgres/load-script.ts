// Loads a script with psql. Where that stops at something that a DBA would get past, it goes on from there.
import { tap } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { asBytes, type Edit, lineInDump, type Place, readEdited, resumedAt } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { blame } from './blame.ts';
import { adaptCreation, plainCreation } from './databases.ts';
import type { Dump } from './dumps.ts';
import { majorOf } from './installations.ts';
import { missingIn, omissionFor } from './outside.ts';
import { connect } from './parallel/copy.ts';
import { expectSteps, loadBatch } from './parallel/load-batch.ts';
import { timescaleNote, timescaleStep } from './preloads.ts';
import { execute, listDatabases, psqlOptions } from './queries.ts';
import { replaced } from './script.ts';
import { ScriptPosition, sessionAt } from './script-position.ts';
import { adminDatabase, type Server } from './server.ts';
import type { ServerError } from './server-log.ts';
import { noteOmission, standInsFor } from './stand-ins.ts';
import { unquote } from './statements.ts';
import { defaultDatabase } from './targets.ts';

export const loadSettings = '-c client_min_messages=error';

/** A dump that makes its own database must not find that name taken. */
export function firstDatabase({ script, database }: Dump): string {
  return (!script.connects && database) || defaultDatabase;
}

/** Gives the rows of the tables that it has counted on the way, by their names in the dump. */
export async function loadScript(dump: Dump, server: Server, job: RecoveryJob): Promise<Map<string, number>> {
  const { script } = dump;
  const edits = await editsFor(dump, server, job);
  await createDatabases(dump, server, job);
  server.announce(firstDatabase(dump));

  const batches = job.jobs > 1 ? script.batches.all : [];
  const sizes = expectSteps(batches, job);
  const counts = new Map<string, number>();
  const countsHold = script.batches.keepsRows && script.targets.size <= 1;

  using load = new ScriptLoad(dump, edits, server, job);
  for (const batch of batches) {
    await load.upTo(batch.start);
    const session = sessionAt(batch.start, script.session, edits);
    const setting = {
      path: dump.path,
      job,
      server,
      connect: () => connect(server, environmentOf(dump), session),
      sizes,
      counts: countsHold ? counts : undefined,
    };
    load.moveTo(batch, session);
    load.skip(await loadBatch(batch, setting));
  }
  await load.upTo(Infinity);

  for (const { database = firstDatabase(dump), schema, name } of script.extensions) {
    if (name === 'timescaledb') await execute(server, database, timescaleStep('post', schema));
  }
  return counts;
}

function environmentOf(dump: Dump): Record<string, string> {
  return { PGDATABASE: firstDatabase(dump), PGCLIENTENCODING: 'UTF8', PGOPTIONS: loadSettings };
}

/** The script in its own order, on one connection at a time. */
class ScriptLoad implements Disposable {
  readonly #dump: Dump;
  readonly #edits: Edit[];
  readonly #server: Server;
  readonly #job: RecoveryJob;
  readonly #position: ScriptPosition;
  readonly #tried = new Set<string>();
  readonly #leftOut = new Set<string>();
  #from: Place = { start: 0, line: 1 };
  /** What runs first, to be where the script was. */
  #before: string[] = [];
  #loaded: Edit[] = [];

  constructor(dump: Dump, edits: Edit[], server: Server, job: RecoveryJob) {
    this.#dump = dump;
    this.#edits = edits;
    this.#server = server;
    this.#job = job;
    this.#position = new ScriptPosition(dump.path, edits);
  }

  moveTo({ start, line }: Place, before: string[]): void {
    this.#from = { start, line };
    this.#before = before;
  }

  /** Those of earlier batches lie behind it by now. */
  skip(loaded: Edit[]): void {
    this.#loaded = loaded;
  }

  async upTo(end: number): Promise<void> {
    for (let stop = await this.#run(end); stop; stop = await this.#run(end)) await this.#getPast(stop);
  }

  async #run(end: number): Promise<Stop | undefined> {
    const { path } = this.#dump;
    const edits = resumedAt(this.#from, this.#before, [...this.#edits, ...this.#loaded]);
    const { ok, stderr, error } = await this.#server.attempt('psql', [...psqlOptions, '--file=-'], {
      env: environmentOf(this.#dump),
      input: tap(readEdited(path, edits, { end }), (chunk) => this.#job.advance(chunk.length)),
      dump: path,
      lineInDump: (counted) => lineInDump(edits, counted),
      maxOutput: 0,
    });
    if (ok) return undefined;

    const counted = Number(/^psql:<stdin>:(\d+): (?:ERROR|FATAL|error)/m.exec(stderr)?.[1]);
    const line = counted ? lineInDump(edits, counted) : undefined;
    if (error) return { error, line };
    if (/connection|server closed/.test(stderr))
      throw new Problem('engine_failed', 'PostgreSQL stopped during the restore.');
    throw new Problem('restore_failed', `${placeOf(line)} is not one that psql can run.`);
  }

  async #getPast({ error, line }: Stop): Promise<void> {
    const { script } = this.#dump;
    const { installation } = this.#server;
    const { notes } = this.#job;
    const position = this.#position;
    // In a script that people wrote, a line number does not say which statements have run.
    const piece = line && script.exporter ? position.statementAt(line) : undefined;
    const failure = { error, place: placeOf(line), statement: piece?.text };
    if (!piece || position.isInTransaction) throw blame(failure, script.sourceVersion, installation);

    const standIns = await standInsFor(error, installation);
    const standIn = standIns.find(({ statement }) => !this.#tried.has(`${piece.start} ${statement}`));
    const omission = omissionFor(error, piece.text);
    // Such as the owner or the comment of a view that was left out.
    const isAboutOmitted =
      !/^(COPY|INSERT) /i.test(piece.text) && this.#leftOut.has(missingIn(error)?.name ?? '\0');
    if (standIn) {
      this.#tried.add(`${piece.start} ${standIn.statement}`);
      notes.repairs.push(standIn.repair);
      this.moveTo(piece, [...position.session, asBytes(standIn.statement)]);
    } else if (omission || isAboutOmitted) {
      if (omission) noteOmission(omission, error, notes);
      if (omission) this.#leftOut.add(omission.name);
      this.moveTo({ start: piece.end, line: piece.endLine }, [...position.session]);
    } else {
      throw blame(failure, script.sourceVersion, installation);
    }
  }

  [Symbol.dispose](): void {
    this.#position[Symbol.dispose]();
  }
}

interface Stop {
  error: ServerError;
  line: number | undefined;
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
    if (!existing.includes(name))
      await execute(server, adminDatabase, plainCreation(server, name, script.encoding));
  }
}
