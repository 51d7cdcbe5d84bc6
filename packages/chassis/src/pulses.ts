// An idle worker leaves its heartbeat under a key, where a scheduler collects it with all the others. Through the
// queues, each one would cost a job, a commit and an answer.
import { allowedSilenceMs, type Pulse, pulseSchema } from '@restoreproof/workflows/messages/observations';
import { readVersioned, withVersion } from '@restoreproof/workflows/schemas/versioned';
import { type WorkerAddress, workerPrefix } from './queue-names.ts';
import type { Connection } from './redis.ts';

/** How often a scheduler collects pulses. */
export const pulseRoundMs = 5000;

const keyOf = (address: WorkerAddress) => `${workerPrefix(address)}:pulse`;

/** False when it replaces a pulse that no scheduler has collected. */
export async function leavePulse(
  connection: Connection,
  address: WorkerAddress,
  pulse: Pulse,
): Promise<boolean> {
  const lifeMs = allowedSilenceMs(pulse.status);
  const text = JSON.stringify(withVersion(pulse));
  return (await connection.set(keyOf(address), text, 'PX', lifeMs, 'GET')) === null;
}

export async function collectPulse(
  connection: Connection,
  address: WorkerAddress,
): Promise<Pulse | undefined> {
  const text = await connection.getdel(keyOf(address));
  if (text === null) return undefined;
  return readVersioned(pulseSchema, JSON.parse(text), 'The pulse');
}
