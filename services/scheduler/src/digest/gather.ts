import { entryId, type Reader, sortableTime, startingWith } from '@restoreproof/service-kit/state';
import { type Digest, type Drift, healthSchema } from '@restoreproof/workflows/api';
import { driftOf, type PlanRecord } from '@restoreproof/workflows/records';
import { timestamp } from '@restoreproof/workflows/units';
import { batches, historyOf, type Period } from '../report/history.ts';
import { checks, index, plans } from '../state/tables.ts';
import { troubleOf } from '../views/plan.ts';

const plansNamed = 20;

const firstOf = <Item>(items: Item[]) => ({ count: items.length, first: items.slice(0, plansNamed) });

/** Of the plans that notify the channel, or of all where none does. */
export async function gatherDigest(rows: Reader, channel: string, period: Period): Promise<Digest> {
  const entries = await rows.range(index.plansByHealth, { limit: Number.MAX_SAFE_INTEGER });
  const all: PlanRecord[] = [];
  for (const batch of batches(entries, 500)) all.push(...(await rows.getMany(plans, batch.map(entryId))));
  const notifying = all.filter(({ definition }) => definition.notify.includes(channel));
  const covered = notifying.length > 0 ? notifying : all;

  const proven = covered.filter(({ value, definition }) => value === 'proven' && !definition.each);
  const interrupted: string[] = [];
  const drifting: Drift[] = [];
  for (const batch of batches(proven, 200)) {
    const looks = batch.map(async (plan) => {
      if (await wasInterrupted(rows, plan, period)) interrupted.push(plan.definition.name);
      drifting.push(...driftOf(plan, await firstPassIn(rows, plan, period)));
    });
    await Promise.all(looks);
  }

  const notProven = covered
    .filter(({ value }) => value !== 'proven')
    .map((plan) => ({
      plan: plan.definition.name,
      health: plan.value,
      reason: troubleOf(plan)?.reason ?? null,
    }));
  return {
    channel,
    from: timestamp(period.from),
    to: timestamp(period.to),
    proven: firstOf(proven.map(plans.id)),
    interrupted: firstOf(interrupted.sort()),
    notProven: firstOf(notProven),
    drifting: firstOf(drifting.sort((a, b) => b.latestMs / b.limitMs - a.latestMs / a.limitMs)),
    fleets: fleetsAmong(covered),
  };
}

function fleetsAmong(covered: PlanRecord[]): Digest['fleets'] {
  return [...Map.groupBy(covered, ({ membership }) => membership?.fleet)].flatMap(([fleet, members]) => {
    const counts = healthSchema.options.map((health) => [
      health,
      members.filter(({ value }) => value === health).length,
    ]);
    return fleet ? [{ fleet, members: Object.fromEntries(counts) }] : [];
  });
}

async function wasInterrupted(rows: Reader, { context, definition }: PlanRecord, { from, to }: Period) {
  if (context.since <= from) return false;
  const { health } = await historyOf(rows, definition.name, to);
  return health.some((span) => span.to > from && (span.health === 'failing' || span.health === 'stale'));
}

async function firstPassIn(rows: Reader, { definition }: PlanRecord, { from }: Period) {
  const passes = `${definition.name} passed`;
  const range = { ...startingWith(passes), after: `${passes} ${sortableTime(from)}`, limit: 1 };
  const [check] = await rows.getMany(
    checks,
    (await rows.range(index.checksByPlanAndStatus, range)).map(entryId),
  );
  return check?.measures && { at: check.context.since, measures: check.measures };
}
