import type { CheckRecord } from '@restoreproof/workflows/records';
import { checks, laneFor, laneOf, lanes } from '../state/tables.ts';
import type { SchedulerTransaction } from './outbox.ts';

export async function addCheck(tx: SchedulerTransaction, check: CheckRecord): Promise<void> {
  tx.insert(checks, check);
  await openLane(tx, check);
}

export async function openLane(tx: SchedulerTransaction, check: CheckRecord): Promise<void> {
  const lane = laneFor(check);
  if (!(await tx.get(lanes, laneOf(lane)))) tx.put(lanes, lane);
}
