// Does a batch's steps on several connections. A step is done whole or not at all, and psql then does the rest in order.
import { tap } from '../../../bytes.ts';
import { Problem } from '../../../problem.ts';
import { type Edit, readEdited, type Span, skipped } from '../../edits.ts';
import type { RecoveryJob } from '../../engine.ts';
import type { Connection } from '../../parallel/connection.ts';
import { cut, lengthOf, pieceCount } from '../../parallel/pieces.ts';
import { runTasks, sql, type Task } from '../../parallel/tasks.ts';
import { decoded } from '../statements.ts';
import type { Batch, Step } from './batches.ts';
import { copiedIn, nextRowIn } from './copy.ts';

export interface BatchSetting {
  path: string;
  job: RecoveryJob;
  /** With what the script has set up to here. */
  connect(): Connection;
  /** By table, the bytes of its rows in the dump. */
  sizes: Map<string, number>;
  /** Takes each table's rows, as the server counts them on their way in. */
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
  const { job, connect } = setting;
  const tasksByStep = tasksFor(steps, setting);
  const tasks = [...tasksByStep.values()].flat();
  const done = await runTasks(tasks, job.jobs, connect);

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
  const { path, job, counts } = setting;
  const pieces = cut(path, step.rows, pieceCount(step.rows, totalRows, job.jobs), nextRowIn);
  // Rows that go into a new file are written once, and pass by the WAL. That takes the table's lock.
  const opening =
    pieces.length === 1
      ? `BEGIN; TRUNCATE ONLY ${step.table};\n${step.copy.replace(/;$/, ' WITH (FREEZE);')}\n`
      : `BEGIN;\n${step.copy}\n`;

  let [left, rows] = [pieces.length, 0];
  return pieces.map((piece) => ({
    weight: lengthOf(piece),
    after: [],
    async *script() {
      yield* sql(opening);
      yield* read(piece, setting);
      yield* sql('\\.\nCOMMIT;');
    },
    onDone(output) {
      left -= 1;
      rows += copiedIn(output);
      if (left > 0) return;
      counts?.set(decoded(step.table), rows);
      job.progress.finishTable();
    },
  }));
}

function buildTask(step: Step & { text: string }, after: Task[], setting: BatchSetting): Task {
  const { job, sizes } = setting;
  const weight = weightOf(step, sizes);
  return {
    weight,
    after,
    // Workers that share one index only add work, unless there are cores to spare.
    script: (idle) => sql(`SET max_parallel_maintenance_workers = ${idle};\n${step.text}`),
    onDone() {
      job.advance(lengthOf(step));
      job.progress.build(weight);
    },
  };
}

function read(span: Span, { path, job }: BatchSetting) {
  return tap(readEdited(path, [], span), (chunk) => {
    // psql loses the line break after a zero, and might then wait for ever for the end of the rows.
    if (chunk.includes(0)) throw new Error('This part is for psql to read in its order.');
    job.advance(chunk.length);
  });
}
