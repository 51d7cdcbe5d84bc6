// Adding and removing workers, and changing how they reach their queues.
import type { WorkerSettings } from '@restoreproof/workflows/api';
import type { Enrolment } from '@restoreproof/workflows/messages';
import { type Access, checkIdsInSlots, newWorker, type WorkerRecord } from '@restoreproof/workflows/records';
import { checks, markers, workers } from '../state/tables.ts';
import { sendToCheck } from './checks.ts';
import { mustGet } from './lookup.ts';
import type { SchedulerTransaction } from './outbox.ts';
import { Refusal } from './refusal.ts';
import { announceWorker, sendToWorker } from './workers.ts';

/** Every scheduler watches this marker, and opens and closes its queues to match. */
async function touchRoster(tx: SchedulerTransaction): Promise<void> {
  const marker = await tx.get(markers, 'roster');
  tx.put(markers, { name: 'roster', value: Math.max((marker?.value ?? 0) + 1, tx.now) });
}

export async function addWorker(
  tx: SchedulerTransaction,
  name: string,
  settings: WorkerSettings,
  access: Access,
): Promise<WorkerRecord> {
  if (await tx.get(workers, name)) {
    throw new Refusal(
      'conflict',
      `Worker ${name} exists already. Choose another name, or rotate its identity.`,
    );
  }
  const worker = newWorker(name, settings, access, tx.now);
  tx.put(workers, worker);
  await touchRoster(tx);
  return worker;
}

/** An executor enrols each time it looks for a session. A worker that exists keeps its access. */
export async function enrolWorker(
  tx: SchedulerTransaction,
  { worker: name, labels }: Enrolment,
): Promise<void> {
  const known = await tx.get(workers, name);
  if (!known) {
    await addWorker(tx, name, { labels }, { type: 'shared' });
  } else if (known.access.type === 'shared' && Object.keys(labels).length > 0) {
    await sendToWorker(tx, name, { type: 'CONFIGURE', at: tx.now, settings: { labels } });
  }
}

/** Ends the session of whoever holds the old identity. Its workloads go on, and its slots stay reserved. */
export async function changeAccess(
  tx: SchedulerTransaction,
  name: string,
  access: Access,
): Promise<WorkerRecord> {
  const worker = { ...(await sendToWorker(tx, name, { type: 'GOODBYE', at: tx.now })), access };
  tx.put(workers, worker);
  await touchRoster(tx);
  return worker;
}

export async function removeWorker(tx: SchedulerTransaction, name: string): Promise<void> {
  const worker = await mustGet(tx, workers, name);
  for (const check of await tx.getMany(checks, checkIdsInSlots(worker))) {
    await sendToCheck(tx, check, { type: 'WORKER_REMOVED', at: tx.now, worker: name });
  }
  tx.delete(workers, name);
  announceWorker(tx, worker, 'removed');
  await touchRoster(tx);
}
