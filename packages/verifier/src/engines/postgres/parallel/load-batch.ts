// Does a batch's steps on several connections. A step is done whole or not at all, and psql then does the rest in order.
import { tap } from '../../../bytes.ts';
import { Problem } from '../../../problem.ts';
import type { Child } from '../../../programs/children.ts';
import { type Edit, readEdited, type Span, skipped } from '../../edits.ts';
import type { RecoveryJob } from '../../engine.ts';
import { Connection } from '../../parallel/connection.ts';
import { cut, lengthOf, pieceCount } from '../../parallel/pieces.ts';
import { runTasks, sql, type Task } from '../../parallel/tasks.ts';
import { decoded } from '../statements.ts';
import type { Batch, Step } from './batches.ts';

export interface BatchSetting {
  path: string;
  job: RecoveryJob;
  /** What the script has set up to here, as statements. */
  session: string[];
  startPsql(): Child;
  /** By table, the bytes of its rows in the dump. */
  sizes: Map<string, number>;
  /** Takes each table's rows, as counted once they are in. */
  counts: Map<string, number> | undefined;
}

/** Building an index takes about this share of the time that loading its table does. */
export const indexShare = 0.5;

/** Tells the progress what is to come, and gives the sizes of the tables. */
export function expectSteps(batches: Batch[], { progress }: RecoveryJob): BatchSetting['sizes'] {
  const sizes = new Map<string, number>();
  for (const step of batches.flatMap(({ steps }) => steps)) {
    if (step.kind === 'rows') sizes.set(step.table, lengthOf(step.rows));
    progress.expect(step.kind === 'rows' ? { tables: 1 } : { builds: weightOf(step, sizes) });
  }
  return sizes;
}

function weightOf(step: Step, sizes: Map<string, number>): number {
  return step.kind === 'rows' ? lengthOf(step.rows) : indexShare * (sizes.get(step.table) ?? 0);
}

/** Gives the edits that take what was done out of the script. */
export async function loadBatch({ steps }: Batch, setting: BatchSetting): Promise<Edit[]> {
  const { job, session, startPsql } = setting;
  const connect = () => new Connection(startPsql(), { session, printing: (mark) => `\n\\qecho ${mark}\n` });
  const tasksByStep = tasksFor(steps, setting);
  const tasks = [...tasksByStep.values()].flat();
  const done = await runTasks([...tasks, ...countingTasks(tasksByStep, setting)], job.jobs, connect);

  const finished = steps.filter((step) => tasksByStep.get(step)?.every((task) => done.has(task)));
  const begun = steps.filter((step) => tasksByStep.get(step)?.some((task) => done.has(task)));
  const partial = [...new Set(begun).difference(new Set(finished))];
  const undoing = partial.map(({ table }) => ({
    weight: 0,
    after: [],
    script: () => sql(`TRUNCATE ONLY ${table};`),
  }));
  if ((await runTasks(undoing, 1, connect)).size < undoing.length)
    throw new Problem('engine_failed', 'PostgreSQL stopped during the restore.');

  job.ranInParallel(finished.length);
  return finished.map(skipped);
}

function tasksFor(steps: Step[], setting: BatchSetting): Map<Step, Task[]> {
  const totalRows = steps.reduce((sum, step) => sum + (step.kind === 'rows' ? lengthOf(step.rows) : 0), 0);
  // A table's indexes share its lock. Anything else has the table to itself, so it follows all before it.
  const [exclusive, shared] = [new Map<string, Task[]>(), new Map<string, Task[]>()];
  const tasksByStep = new Map<Step, Task[]>();

  for (const step of steps) {
    const tables = step.kind === 'foreign key' ? [step.table, step.referenced] : [step.table];
    const isShared = step.kind === 'index';
    const earlier = tables.flatMap((table) => [
      exclusive.get(table) ?? [],
      isShared ? [] : (shared.get(table) ?? []),
    ]);
    const after = [...new Set(earlier.flat())];
    const tasks =
      step.kind === 'rows' ? rowTasks(step, totalRows, setting) : [buildTask(step, after, setting)];

    tasksByStep.set(step, tasks);
    for (const table of tables) {
      shared.set(table, isShared ? [...(shared.get(table) ?? []), ...tasks] : []);
      if (!isShared) exclusive.set(table, tasks);
    }
  }
  return tasksByStep;
}

function rowTasks(step: Step & { kind: 'rows' }, totalRows: number, setting: BatchSetting): Task[] {
  const { path, job } = setting;
  const pieces = cut(path, step.rows, pieceCount(step.rows, totalRows, job.jobs), nextRowIn);
  // Rows that go into a new file are written once, and pass by the WAL. That takes the table's lock.
  const opening =
    pieces.length === 1
      ? `BEGIN; TRUNCATE ONLY ${step.table};\n${step.copy.replace(/;$/, ' WITH (FREEZE);')}\n`
      : `BEGIN;\n${step.copy}\n`;

  let left = pieces.length;
  return pieces.map((piece) => ({
    weight: lengthOf(piece),
    after: [],
    async *script() {
      yield* sql(opening);
      yield* read(piece, setting);
      yield* sql('\\.\nCOMMIT;');
    },
    onDone() {
      left -= 1;
      if (left === 0) job.progress.finishTable();
    },
  }));
}

/** A backslash before a line break would make that a part of its row. */
function nextRowIn(bytes: Buffer): number {
  let lineBreak = bytes.indexOf('\n', 1);
  while (lineBreak !== -1 && bytes[lineBreak - 1] === 0x5c) lineBreak = bytes.indexOf('\n', lineBreak + 1);
  return lineBreak === -1 ? -1 : lineBreak + 1;
}

function buildTask(step: Step, after: Task[], setting: BatchSetting): Task {
  const { job, sizes } = setting;
  const weight = weightOf(step, sizes);
  return {
    weight,
    after,
    async *script(idle) {
      // Workers that share one index only add work, unless there are cores to spare.
      yield* sql(`SET max_parallel_maintenance_workers = ${idle};\n`);
      yield* read(step, setting);
    },
    onDone: () => job.progress.build(weight),
  };
}

/** They weigh nothing, so they fill the connections that the last indexes leave idle. */
function countingTasks(tasksByStep: Map<Step, Task[]>, { counts }: BatchSetting): Task[] {
  if (!counts) return [];
  const loaded = [...tasksByStep].filter(([{ kind }]) => kind === 'rows');
  const locking = Map.groupBy(tasksByStep, ([{ kind, table }]) => (kind === 'index' ? undefined : table));
  return loaded.map(([{ table }]) => ({
    weight: 0,
    after: locking.get(table)?.flatMap(([, tasks]) => tasks) ?? [],
    script: () => sql(`SELECT pg_catalog.count(*) FROM ONLY ${table};`),
    onDone: (output) => counts.set(decoded(table), Number(output.at(-1))),
  }));
}

function read(span: Span, { path, job }: BatchSetting) {
  return tap(readEdited(path, [], span), (chunk) => {
    // psql loses the line break after a zero, and might then wait for ever for the end of the rows.
    if (chunk.includes(0)) throw new Error('This part is for psql to read in its order.');
    job.advance(chunk.length);
  });
}
