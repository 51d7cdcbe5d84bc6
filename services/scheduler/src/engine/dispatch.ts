import { entryId, evidenceRows, startingWith } from '@restoreproof/service-kit/state';
import type { CheckRecord } from '@restoreproof/workflows/records';
import {
  baselineCheckOf,
  comparisonOf,
  freeSlots,
  meetsRequirements,
  planNameOf,
  type Requirements,
  requirementsOf,
  slotOf,
  type WorkerRecord,
} from '@restoreproof/workflows/records';
import type { Evidence } from '@restoreproof/workflows/schemas';
import { checks, index, laneOf, lanes, plans, workers } from '../state/tables.ts';
import { sendToCheck } from './checks.ts';
import type { SchedulerTransaction } from './outbox.ts';
import { sendToWorker } from './workers.ts';

interface Vacancy {
  worker: WorkerRecord;
  slots: number;
}

/** Gives free slots to the checks that have waited longest. */
export async function dispatch(tx: SchedulerTransaction): Promise<void> {
  const openLanes = await tx.all(lanes);
  if (openLanes.length === 0) return;

  const vacancies = (await tx.all(workers))
    .map((worker) => ({ worker, slots: freeSlots(worker) }))
    .filter(({ slots }) => slots > 0);

  const heads = await Promise.all(openLanes.map((lane) => headOfLane(tx, lane, vacancies)));
  const waiting = await tx.getMany(checks, heads.flat());
  waiting.sort((a, b) => a.context.createdAt - b.context.createdAt);
  const theirPlans = await tx.getMany(plans, [...new Set(waiting.map(planNameOf))]);
  const rows = await tx.getMany(evidenceRows, theirPlans.flatMap(baselineCheckOf));
  const baselineEvidence = new Map(rows.map(({ checkId, evidence }) => [checkId, evidence]));

  for (const check of waiting) {
    const vacancy = roomiest(vacancies, requirementsOf(check.context.plan));
    if (!vacancy) continue;
    vacancy.slots -= 1;
    await reserve(tx, check, vacancy.worker.context.name, baselineEvidence);
  }
}

/** As many of a lane's checks as could start now. A lane that turns out to be empty is closed. */
async function headOfLane(
  tx: SchedulerTransaction,
  requirements: Requirements,
  vacancies: Vacancy[],
): Promise<string[]> {
  const room = vacancies
    .filter(({ worker }) => meetsRequirements(worker, requirements))
    .reduce((sum, { slots }) => sum + slots, 0);
  if (room === 0) return [];

  const lane = laneOf(requirements);
  const entries = await tx.range(index.waitingChecks, { ...startingWith(lane), limit: room });
  if (entries.length === 0) tx.delete(lanes, lane);
  return entries.map(entryId);
}

function roomiest(vacancies: Vacancy[], requirements: Requirements): Vacancy | undefined {
  let best: Vacancy | undefined;
  for (const vacancy of vacancies) {
    if (vacancy.slots > (best?.slots ?? 0) && meetsRequirements(vacancy.worker, requirements)) best = vacancy;
  }
  return best;
}

async function reserve(
  tx: SchedulerTransaction,
  check: CheckRecord,
  name: string,
  baselineEvidence: Map<string, Evidence>,
): Promise<void> {
  const executionId = tx.newId();
  const worker = await sendToWorker(tx, name, {
    type: 'RESERVE',
    at: tx.now,
    executionId,
    checkId: check.context.id,
  });
  if (!slotOf(worker, executionId)) return;

  // Read now and not at the request, so that a check which waited compares with the pass before it.
  const plan = await tx.get(plans, planNameOf(check));
  const briefed = { ...check, ...(plan && comparisonOf(plan, baselineEvidence)) };
  await sendToCheck(tx, briefed, { type: 'RESERVE', at: tx.now, executionId, worker: name });
}
