import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Evidence, Reason, Task } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';
import { assertAll } from '../assertions/assert.ts';
import { deadline, unlessAborted } from '../deadline.ts';
import { engineNamed } from '../engines/registry.ts';
import { conclude, type Findings } from '../evidence.ts';
import { readHandover, type Staged } from '../handover.ts';
import { reasonFor } from '../problem.ts';
import { endChildren } from '../programs/children.ts';
import { becomeNobody, giveToNobody, isRoot } from '../programs/unprivileged.ts';
import { type OnProgress, ProgressMeter } from '../progress.ts';
import { backupTime } from './backup-time.ts';
import { factsOf, refuseEmpty } from './facts.ts';

/** The restore is not told where the backup came from. */
export type RestoreTask = Omit<Task, 'source' | 'backup'>;

interface Attempt {
  task: RestoreTask;
  scratch: string;
  findings: Findings;
  meter: ProgressMeter;
  cleanup: AsyncDisposableStack;
}

/** The half of a check that runs the backup's contents. It has no credentials, and runs inside the sandbox. */
export async function restore(task: RestoreTask, scratch: string, onProgress: OnProgress): Promise<Evidence> {
  const handover = await readHandover(scratch);
  const { startedAt } = handover;
  const findings = { sandbox: 'container' as const, ...handover.findings };
  if ('failure' in handover) return conclude(findings, handover.failure, startedAt);

  using meter = new ProgressMeter(startedAt, onProgress);
  await using cleanup = new AsyncDisposableStack();
  let reason: Reason | null = null;
  try {
    const attempt = restoreAndAssert(handover.staged, { task, scratch, findings, meter, cleanup });
    await unlessAborted(attempt, deadline(task.timeout, startedAt, meter));
  } catch (error) {
    reason = reasonFor(error);
  }
  await endChildren();
  return conclude(findings, reason, startedAt);
}

async function restoreAndAssert(
  staged: Staged,
  { task, scratch, findings, meter, cleanup }: Attempt,
): Promise<void> {
  // Before the first wait, so that a timeout which is already due can name the phase.
  const path = join(scratch, staged.path);
  const stats = statSync(path);
  meter.begin('restore', stats.isFile() ? stats.size : undefined);

  const workFolder = await moveInto(scratch);
  meter.heedWritesIn(workFolder);

  const restored = await timed(findings, 'restoreMs', () =>
    engineNamed(staged.engine).restore({
      path,
      format: staged.format,
      workFolder,
      wantedVersion: task.engineVersion?.toString(),
      notes: findings,
      cleanup,
      advance: (bytes) => meter.advance(bytes),
      runsOn(version) {
        findings.engine = { name: staged.engine, version };
      },
      madeAt(time, options) {
        const { backup } = findings;
        const stored = backup?.createdAt ? Date.parse(backup.createdAt) : undefined;
        const chosen = backupTime({ own: time, stored, now: Date.now(), ...options });
        if (backup && chosen !== undefined) backup.createdAt = timestamp(chosen);
      },
    }),
  );
  findings.facts = factsOf(restored);
  if (!task.allowEmpty) refuseEmpty(findings.facts);

  meter.begin('assert');
  await timed(findings, 'assertMs', () =>
    assertAll(task.assert, { restored, findings, baseline: task.baseline }),
  );
}

/** Gives the engine's programs a home in the scratch folder, and settings that do not depend on the machine's. */
async function moveInto(scratch: string): Promise<string> {
  const workFolder = join(scratch, 'work');
  await mkdir(workFolder, { mode: 0o700 });
  if (isRoot()) {
    giveToNobody(scratch);
    becomeNobody();
  }
  process.chdir(workFolder);

  for (const name of Object.keys(process.env)) {
    if (name !== 'PATH' && name !== 'LD_LIBRARY_PATH') delete process.env[name];
  }
  Object.assign(process.env, { HOME: workFolder, TMPDIR: workFolder, LC_ALL: 'C', TZ: 'UTC' });
  return workFolder;
}

async function timed<T>(
  findings: Findings,
  phase: 'restoreMs' | 'assertMs',
  work: () => Promise<T>,
): Promise<T> {
  const start = performance.now();
  try {
    return await work();
  } finally {
    findings.timings[phase] = Math.round(performance.now() - start);
  }
}
