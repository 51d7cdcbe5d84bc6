import { mkdir, statfs } from 'node:fs/promises';
import type { Task } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';
import { deadline, unlessAborted } from '../deadline.ts';
import { type Findings, noFindings } from '../evidence.ts';
import type { Handover, Staged } from '../handover.ts';
import { reasonFor } from '../problem.ts';
import { endChildren } from '../programs/children.ts';
import { socketFolder } from '../programs/server.ts';
import { type OnProgress, ProgressMeter } from '../progress.ts';
import { listBackups } from '../sources/registry.ts';
import { pickBackup } from './pick.ts';
import { withoutSecrets } from './secrets.ts';
import { stage } from './stage.ts';
import { Workspace } from './workspace.ts';

export interface FetchOptions {
  scratch: string;
  /** In bytes. Most of the disk's free space by default. */
  scratchLimit?: number;
  onProgress: OnProgress;
  signal?: AbortSignal;
}

/** Leaves a tenth of the free space to the machine's other work. */
export async function defaultScratchLimit(folder: string): Promise<number> {
  const { bavail, bsize } = await statfs(folder);
  return Math.floor(bavail * bsize * 0.9);
}

/** The half of a check that has the credentials: it finds the backup, and unpacks it into the scratch folder. */
export async function fetchBackup(task: Task, options: FetchOptions): Promise<Handover> {
  const { scratch } = options;
  const startedAt = Date.now();
  const findings = noFindings();
  using meter = new ProgressMeter(startedAt, options.onProgress);
  const signal = AbortSignal.any([deadline(task.timeout, startedAt, meter), options.signal ?? []].flat());

  await using cleanup = new AsyncDisposableStack();
  try {
    meter.begin('fetch');
    await mkdir(scratch, { recursive: true });
    const workspace = new Workspace({
      scratch,
      limit: options.scratchLimit ?? (await defaultScratchLimit(scratch)),
      privateFolder: await socketFolder(scratch, cleanup),
      notes: findings,
      signal,
    });
    const staged = await unlessAborted(findAndStage(task, workspace, findings, meter), signal);
    return { startedAt, findings, staged };
  } catch (error) {
    const reason = reasonFor(error);
    return {
      startedAt,
      findings,
      failure: { ...reason, message: withoutSecrets(reason.message, process.env) },
    };
  } finally {
    await endChildren();
    findings.timings.fetchMs = Date.now() - startedAt;
  }
}

async function findAndStage(
  task: Task,
  workspace: Workspace,
  findings: Findings,
  meter: ProgressMeter,
): Promise<Staged> {
  const backup = pickBackup(await listBackups(task.source, workspace), task, Date.now());
  const description = {
    location: backup.location.slice(0, 4096),
    format: null,
    bytes: backup.bytes ?? null,
    sha256: null,
    createdAt: backup.createdAt === undefined ? null : timestamp(backup.createdAt),
  };
  findings.backup = description;
  meter.begin('fetch', backup.bytes);

  const content = await backup.open();
  try {
    const staged = await stage(content, { task, workspace, meter, description });
    findings.engine = { name: staged.engine, version: null };
    return staged;
  } finally {
    // A file that is still being written looks truncated, so this outranks any other problem.
    await content.checkUnchanged?.();
  }
}
