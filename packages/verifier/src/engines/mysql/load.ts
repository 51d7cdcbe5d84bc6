// Loads a dump with stock settings. Where that stops at something that a DBA would get past, it goes on from there.
import { tap } from '../../bytes.ts';
import { listed } from '../../evidence.ts';
import { type Edit, lineInDump, type Place, readEdited, resumedAt } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { lineAt } from '../lines.ts';
import { blame, type Versions } from './blame.ts';
import type { Dump } from './dump.ts';
import { classOf } from './error-classes.ts';
import { type ClientError, clientError } from './errors.ts';
import type { Batch } from './parallel/batches.ts';
import { loadBatch } from './parallel/load-batch.ts';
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
  { versions, willRestart }: { versions: Versions | undefined; willRestart: boolean },
): Promise<void> {
  const { notes } = job;
  const creation = `CREATE DATABASE IF NOT EXISTS ${quoteIdentifier(dump.database, '`')};`;
  // Without its redo log, a restart can set back AUTO_INCREMENT counters, even those of the server's own catalogue.
  await server.query(job.durable || willRestart ? creation : `${withoutRedoLog}\n${creation}`);
  await provideStandIns(dump, server, notes);
  await server.announce(dump.database);
  if (!dump.hasSystemTables)
    notes.notProved.push('Accounts, their passwords and their grants: the dump holds none.');
  if (dump.skipsForeignKeys)
    notes.notProved.push('That rows keep to their foreign keys: the dump turns those checks off.');

  const script = new ScriptLoad(dump, server, job, versions);
  const batches = job.jobs > 1 ? dump.batches : [];
  job.progress.expect({ tables: batches.reduce((sum, { tables }) => sum + tables.length, 0) });
  for (const batch of batches) await script.through(batch);
  await script.upTo(Infinity);
  if (script.leftOut.length > 0)
    notes.notProved.push(`The views that were left out: ${listed(script.leftOut)}.`);
}

class ScriptLoad {
  readonly leftOut: string[] = [];
  readonly #dump: Dump;
  readonly #server: Server;
  readonly #job: RecoveryJob;
  readonly #versions: Versions | undefined;
  readonly #settings: string[] = [];
  #from: Place = { start: 0, line: 1 };
  /** What the latest batch has loaded. */
  #loaded: Edit[] = [];

  constructor(dump: Dump, server: Server, job: RecoveryJob, versions: Versions | undefined) {
    this.#dump = dump;
    this.#server = server;
    this.#job = job;
    this.#versions = versions;
  }

  /** Loads up to a batch, and then as much of it as can be done side by side. */
  async through(batch: Batch): Promise<void> {
    const { edits, referenced, setsSqlMode } = this.#dump;
    const session = this.#dump.session.before(batch.line);
    // With these checks on, the order of the tables matters.
    const keyChecks = session.findLast((statement) => /foreign_key_checks ?=/i.test(statement)) ?? '';
    if (!setsSqlMode || !/foreign_key_checks ?= ?0/i.test(keyChecks)) return;

    await this.upTo(batch.start);
    const startClient = () => this.#server.startClient(this.#arguments());
    const setting = { job: this.#job, edits, session, referenced, startClient };
    this.#loaded = await loadBatch(batch, setting);
    this.#from = batch;
  }

  async upTo(end: number): Promise<void> {
    for (let error = await this.#run(end); error; error = await this.#run(end)) await this.#getPast(error);
  }

  get #allowsZeroDates(): boolean {
    return !this.#dump.setsSqlMode && this.#server.flavour.name === 'mysql';
  }

  #arguments(): string[] {
    const all = this.#allowsZeroDates ? [...this.#settings, allowingZeroDates] : this.#settings;
    return [
      `--database=${this.#dump.database}`,
      ...(all.length > 0 ? [`--init-command=SET ${all.join(', ')}`] : []),
    ];
  }

  async #run(end: number): Promise<ClientError | undefined> {
    const { path, notes, advance } = this.#job;
    const edits = resumedAt(this.#from, this.#dump.session.before(this.#from.line), [
      ...this.#dump.edits,
      ...this.#loaded,
    ]);
    let hasZeroDates = false;
    const statements = tap(readEdited(path, edits, { end }), (chunk) => {
      advance(chunk.length);
      hasZeroDates ||= this.#allowsZeroDates && chunk.includes('0000-00-00');
    });
    async function* input() {
      yield* statements;
      // As the DROP that a batch starts with would.
      if (end < Infinity) yield Buffer.from('COMMIT;\n');
    }

    const inDump = (counted: number) => lineInDump(edits, counted);
    const options = { input: input(), dump: path, lineInDump: inDump, maxOutput: 0 };
    const { ok, stderr } = await this.#server.client(this.#arguments(), options);
    if (hasZeroDates) {
      notes.repairs.push(
        'Took NO_ZERO_DATE and NO_ZERO_IN_DATE out of sql_mode, since the dump holds such dates and sets no mode.',
      );
    }
    if (ok) return undefined;
    const error = clientError(stderr);
    return { ...error, line: error.line && inDump(error.line) };
  }

  async #getPast(error: ClientError): Promise<void> {
    const { path, notes } = this.#job;
    const { setting, excusesView, what } = classOf(error);
    const definition = this.#dump.definitions.get(error.line ?? 0);
    if (definition && setting && !this.#settings.includes(setting)) {
      this.#settings.push(setting);
      notes.repairs.push(
        `Loaded with ${setting}, since a server's defaults refuse ${what}, as at line ${error.line}.`,
      );
      this.#from = { start: definition.first.start, line: definition.first.number };
    } else if (definition?.view && excusesView) {
      this.leftOut.push(definition.view);
      notes.repairs.push(
        `Left out the view ${definition.view}, which reads what the backup does not hold: ${error.text}.`,
      );
      this.#from = { start: definition.last.end, line: definition.last.number };
    } else {
      throw blame(error, await lineAt(path, error.line ?? 0), this.#versions);
    }
  }
}
