import { mkdir } from 'node:fs/promises';
import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { defaultScratchLimit, fetchBackup } from '../check/fetch-backup.ts';
import { deadline } from '../deadline.ts';
import { programsOf } from '../engines/registry.ts';
import { conclude } from '../evidence.ts';
import { writeHandover } from '../handover.ts';
import { reasonFor } from '../problem.ts';
import type { OnProgress } from '../progress.ts';
import { restoreInProcess } from './restore-process.ts';
import { removeScratch, watchScratch } from './scratch.ts';

export interface LocalOptions {
  /** Made here, and removed afterwards. */
  scratch: string;
  scratchLimit?: number;
  sandbox: boolean;
  onProgress: OnProgress;
  /** Ends the check, which then has no evidence to give. */
  signal: AbortSignal;
}

/** The restore keeps to the timeout itself. This is for one that a hostile backup has stopped. */
const timeoutGraceMs = 5000;

/** One whole check on this machine. Undefined if it was aborted. */
export async function verifyLocally(task: Task, options: LocalOptions): Promise<Evidence | undefined> {
  await mkdir(options.scratch, { recursive: true, mode: 0o700 });
  try {
    const evidence = await fetchAndRestore(task, options);
    return options.signal.aborted ? undefined : evidence;
  } finally {
    await removeScratch(options.scratch);
  }
}

async function fetchAndRestore(task: Task, options: LocalOptions): Promise<Evidence> {
  const { scratch, sandbox } = options;
  const scratchLimit = options.scratchLimit ?? (await defaultScratchLimit(scratch));
  const handover = await fetchBackup(task, { ...options, scratchLimit });
  const { findings, startedAt } = handover;
  findings.sandbox = sandbox ? 'bubblewrap' : 'none';
  if ('failure' in handover) return conclude(findings, handover.failure, startedAt);

  try {
    if (!sandbox)
      findings.warnings.push('The restore ran without a sandbox, so the backup could reach this machine.');
    await writeHandover(scratch, handover);
    using watch = watchScratch(scratch, scratchLimit);
    return await restoreInProcess(task, {
      ...options,
      programs: programsOf(handover.fetched.engine),
      signal: AbortSignal.any([
        options.signal,
        watch.signal,
        deadline(task.timeout, startedAt + timeoutGraceMs),
      ]),
    });
  } catch (error) {
    return conclude(findings, reasonFor(error), startedAt);
  }
}
