import type { Transaction } from '@restoreproof/service-kit/state';
import type { Command, Event, Occurrence } from '@restoreproof/workflows/messages';
import { timestamp } from '@restoreproof/workflows/units';
import { markers, type OutboxEntry, outbox } from '../state/tables.ts';

export type Effect =
  | { type: 'command'; worker: string; epoch: number; command: Command }
  | { type: 'event'; occurrence: Occurrence };

export type SchedulerTransaction = Transaction<Effect>;

/** Turns a transaction's effects into one message for each worker, and one for the reporter. */
export async function fillOutbox(tx: SchedulerTransaction): Promise<OutboxEntry[]> {
  if (tx.effects.length === 0) return [];

  // Starting from the clock keeps the order across a failover that loses the stored number.
  const stored = await tx.get(markers, 'sequence');
  let sequence = Math.max(stored?.value ?? 0, tx.now * 1000);

  const events: Event[] = [];
  const toWorkers = new Map<string, Extract<OutboxEntry, { to: 'worker' }>>();

  for (const effect of tx.effects) {
    sequence += 1;
    if (effect.type === 'event') {
      events.push({ ...effect.occurrence, id: tx.newId(), sequence, timestamp: timestamp(tx.now) });
      continue;
    }

    const { worker, epoch, command } = effect;
    const session = `${worker} ${epoch}`;
    const entry = toWorkers.get(session) ?? {
      id: tx.newId(),
      at: tx.now,
      to: 'worker',
      worker,
      message: { epoch, sequence, commands: [] },
    };
    entry.message.commands.push(command);
    toWorkers.set(session, entry);
  }

  const entries: OutboxEntry[] = [...toWorkers.values()];
  if (events.length > 0) {
    entries.push({ id: tx.newId(), at: tx.now, to: 'reporter', message: { project: tx.project, events } });
  }

  tx.put(markers, { name: 'sequence', value: sequence });
  for (const entry of entries) tx.insert(outbox, entry);
  return entries;
}
