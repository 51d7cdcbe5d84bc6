import type { Pulse } from '@restoreproof/workflows/messages/observations';
import type { SchedulerStore } from '../state/store.ts';
import { workers } from '../state/tables.ts';
import type { SchedulerTransaction } from './outbox.ts';
import { sendToWorker } from './workers.ts';

/** Hears the idle ones among these workers. Their pulses arrive together, and so share a commit. */
export async function hearPulses(
  store: SchedulerStore,
  project: string,
  names: string[],
  collect: (worker: string) => Promise<Pulse | undefined>,
): Promise<void> {
  const outcomes = await Promise.allSettled(
    names.map(async (name) => {
      const pulse = await collect(name);
      if (pulse) await store.transact(project, (tx) => hearPulse(tx, name, pulse));
    }),
  );
  // One pulse that cannot be read must not silence the others.
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

async function hearPulse(tx: SchedulerTransaction, name: string, { epoch, status }: Pulse): Promise<void> {
  const worker = await tx.get(workers, name);
  if (!worker || worker.access.type === 'revoked') return;
  await sendToWorker(tx, name, { type: 'HEARTBEAT', at: tx.now, epoch, status, isPulse: true });
}
