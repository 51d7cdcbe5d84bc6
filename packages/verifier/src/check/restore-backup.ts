import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { deadline, unlessAborted } from '../deadline.ts';
import { conclude } from '../evidence.ts';
import { readHandover } from '../handover.ts';
import { inspect } from '../inspect/inspect.ts';
import { reasonFor } from '../problem.ts';
import { type OnProgress, ProgressMeter } from '../progress.ts';
import { recover } from '../recover/recover.ts';

/** The restore is not told where the backup came from. */
export type RestoreTask = Omit<Task, 'source' | 'backup'>;

/** The half of a check that recovers and inspects. It has no credentials, and runs inside the sandbox. */
export async function restoreBackup(
  task: RestoreTask,
  scratch: string,
  onProgress: OnProgress,
): Promise<Evidence> {
  const handover = await readHandover(scratch);
  const { startedAt } = handover;
  const findings = { sandbox: 'container' as const, ...handover.findings };
  if ('failure' in handover) return conclude(findings, handover.failure, startedAt);

  using meter = new ProgressMeter(startedAt, onProgress);
  const signal = deadline(task.timeout, startedAt, meter);
  const wantedVersion = task.engineVersion?.toString();
  const instance = await recover(handover.fetched, { scratch, wantedVersion, findings, meter, signal });
  const inspection = unlessAborted(inspect(instance, { task, findings, meter }), signal);
  const reason = await inspection.then(() => null, reasonFor);
  await instance.stop();
  return conclude(findings, reason, startedAt);
}
