import type { PlanView } from '@restoreproof/workflows/api';
import { staleAt } from '@restoreproof/workflows/machines';
import type { PlanRecord } from '@restoreproof/workflows/records';
import { timestamp } from '@restoreproof/workflows/units';
import { optionalTimestamp } from './time.ts';

/** The check that best explains a plan's trouble: its failure, or else its last check if that did not pass. */
export function troubleOf(plan: PlanRecord): PlanRecord['lastReason'] {
  return plan.context.failure ?? plan.lastReason;
}

export function planView(plan: PlanRecord): PlanView {
  const { value: health, context, definition, lastPass } = plan;
  return {
    name: definition.name,
    health,
    healthSince: timestamp(context.since),
    provenSince: health === 'proven' ? timestamp(context.since) : null,
    reason: troubleOf(plan)?.reason ?? null,
    lastPass: lastPass && {
      checkId: lastPass.checkId,
      at: timestamp(lastPass.at),
      measures: lastPass.measures,
    },
    newestPassedBackupAt: optionalTimestamp(context.newestPassedBackupAt),
    staleAt: optionalTimestamp(staleAt(context)),
    nextRunAt: optionalTimestamp(plan.nextTickAt),
    paused: plan.paused,
    recent: plan.recent.map((entry) => ({ ...entry, at: timestamp(entry.at) })),
    baseline: plan.baseline,
    owner: plan.owner,
    definition,
    createdAt: timestamp(context.createdAt),
    updatedAt: timestamp(plan.updatedAt),
  };
}
