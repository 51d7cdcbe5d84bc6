import { startingWith } from '@restoreproof/service-kit/state';
import { healthSchema } from '@restoreproof/workflows/api';
import type { PlanRecord } from '@restoreproof/workflows/records';
import { healthKey, index, plans } from '../state/tables.ts';
import type { SchedulerTransaction } from './outbox.ts';

/** Notes in each fleet the worst health of its members. Every transaction ends with it, so no path can forget to. */
export async function noteWorstMembers(tx: SchedulerTransaction): Promise<void> {
  const fleets = new Set<string>();
  for (const change of tx.changes()) {
    if (change.table.name !== plans.name) continue;
    const [before, after] = [change.before, change.after] as (PlanRecord | undefined)[];
    const fleet = (after ?? before)?.membership?.fleet;
    if (fleet && before?.value !== after?.value) fleets.add(fleet);
    if (!before && after?.definition.each) fleets.add(change.id);
  }

  for (const fleet of await tx.getMany(plans, [...fleets])) {
    const health = await worstHealthIn(tx, fleet.definition.name);
    if (health !== fleet.worstMember?.health)
      tx.put(plans, { ...fleet, worstMember: health && { health, since: tx.now } });
  }
}

async function worstHealthIn(tx: SchedulerTransaction, fleet: string) {
  const firsts = await Promise.all(
    healthSchema.options.map((health) =>
      tx.range(index.plansByHealth, { ...startingWith(`${healthKey[health]} ${fleet}`), limit: 1 }),
    ),
  );
  return healthSchema.options.find((_, position) => firsts[position]?.length);
}
