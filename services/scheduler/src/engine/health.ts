import type { PlanRecord, PlanStep } from '@restoreproof/workflows/records';
import { hasLabels } from '@restoreproof/workflows/records';
import { plans, workers } from '../state/tables.ts';
import { troubleOf } from '../views/plan.ts';
import { optionalTimestamp } from '../views/time.ts';
import type { SchedulerTransaction } from './outbox.ts';

/** Stores a plan after a step of its health machine, and announces any change. */
export async function savePlan(
  tx: SchedulerTransaction,
  before: PlanRecord,
  { state: plan, effects }: PlanStep,
): Promise<void> {
  if (plan !== before) tx.put(plans, plan);

  for (const { change } of effects) {
    const trouble = change === 'recovered' ? null : troubleOf(plan);
    const data = {
      plan: plan.definition.name,
      health: plan.value,
      previousHealth: before.value,
      reason: trouble?.reason ?? null,
      checkId: trouble?.checkId ?? plan.lastPass?.checkId ?? null,
      lastPassedAt: optionalTimestamp(plan.lastPass?.at),
      newestPassedBackupAt: optionalTimestamp(plan.context.newestPassedBackupAt),
      offlineWorkers: change === 'stale' ? await offlineWorkersOf(tx, plan) : [],
    };
    tx.emit({ type: 'event', occurrence: { type: `plan.${change}`, notify: plan.definition.notify, data } });
  }
}

async function offlineWorkersOf(tx: SchedulerTransaction, plan: PlanRecord): Promise<string[]> {
  const matching = (await tx.all(workers)).filter((worker) => hasLabels(worker, plan.definition.workers));
  const allOffline = matching.every((worker) => worker.value === 'offline');
  return allOffline ? matching.map((worker) => worker.context.name).sort() : [];
}
