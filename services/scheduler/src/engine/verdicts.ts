import type { CheckRecord } from '@restoreproof/workflows/records';
import { recordVerdict } from '@restoreproof/workflows/records';
import type { Evidence } from '@restoreproof/workflows/schemas';
import { plans } from '../state/tables.ts';
import { checkSummary } from '../views/check.ts';
import { optionalTimestamp } from '../views/time.ts';
import { savePlan } from './health.ts';
import type { SchedulerTransaction } from './outbox.ts';

/** Tells the reporter, and the plan's health, of a check that has just got its verdict. */
export async function reportVerdict(
  tx: SchedulerTransaction,
  check: CheckRecord,
  evidence: Evidence | undefined,
): Promise<void> {
  const stored = await tx.get(plans, check.context.plan.name);
  // A plan that was removed and made again starts afresh.
  const plan = stored && stored.context.createdAt <= check.context.createdAt ? stored : undefined;
  const step = plan && recordVerdict(plan, check, evidence);

  tx.emit({
    type: 'event',
    occurrence: {
      type: 'check.finished',
      notify: (plan?.definition ?? check.context.plan).notify,
      data: { ...checkSummary(tx.project, check), lastPassedAt: optionalTimestamp(step?.state.lastPass?.at) },
    },
  });
  if (plan && step) await savePlan(tx, plan, step);
}
