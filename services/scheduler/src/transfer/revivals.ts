// The rows that cannot come back as they left, since sessions and executions do not outlive their Redis.
import type { Table } from '@restoreproof/chassis/state/table';
import { advanceCheck } from '@restoreproof/workflows/records/advance-check';
import { type CheckRecord, heldExecution } from '@restoreproof/workflows/records/check';
import { type PlanRecord, redefinePlan } from '@restoreproof/workflows/records/plan';
import type { WorkerRecord } from '@restoreproof/workflows/records/worker';
import { announceSlot } from '../engine/checks.ts';
import { savePlan } from '../engine/health.ts';
import type { SchedulerTransaction } from '../engine/outbox.ts';
import { changeAccess } from '../engine/roster.ts';
import { checks, plans, type TokenRow, tokens, workers } from '../state/tables.ts';

/** False when the server keeps what it has instead. */
type Revival<Row> = (tx: SchedulerTransaction, row: Row) => Promise<boolean>;

/** It comes back offline and with no slots. Its next session stops whatever it still runs. */
const reviveWorker: Revival<WorkerRecord> = async (tx, worker) => {
  if (await tx.get(workers, worker.context.name)) return false;
  tx.put(workers, { ...worker, context: { ...worker.context, slots: {} } });
  await changeAccess(tx, worker.context.name, worker.access);
  return true;
};

/** A plan that was applied again since the loss keeps that definition, and gets its history back. */
const revivePlan: Revival<PlanRecord> = async (tx, plan) => {
  const present = await tx.get(plans, plan.definition.name);
  if (!present) {
    tx.put(plans, plan);
    return true;
  }
  if (present.recent.length > 0 || present.context.createdAt <= plan.context.createdAt) return false;

  tx.put(plans, plan);
  await savePlan(tx, plan, redefinePlan(plan, present.definition, present.owner, tx.now));
  return true;
};

/** It has its verdict, but may not have given up its slot yet. */
const reviveCheck: Revival<CheckRecord> = async (tx, check) => {
  if (await tx.get(checks, check.context.id)) return false;

  const execution = heldExecution(check);
  const released =
    execution &&
    advanceCheck(check, { type: 'WORKER_REMOVED', at: tx.now, worker: execution.context.worker });
  if (execution?.context.heldTooLong) announceSlot(tx, 'slot.released', check, execution);
  tx.put(checks, released?.state ?? check);
  return true;
};

const reviveToken: Revival<TokenRow> = async (tx, token) => {
  const isTaken = (await tx.all(tokens)).some(
    ({ name, project }) => name === token.name && project === token.project,
  );
  if (!isTaken) tx.put(tokens, token);
  return !isTaken;
};

function revival<Row extends object>(table: Table<Row>, revive: Revival<Row>) {
  return [table, revive] as [Table<object>, Revival<object>];
}

export const revivals = new Map([
  revival(workers, reviveWorker),
  revival(plans, revivePlan),
  revival(checks, reviveCheck),
  revival(tokens, reviveToken),
]);
