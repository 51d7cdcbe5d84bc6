import { mkdtemp } from 'node:fs/promises';
import { listBackups, pickBackup } from '@restoreproof/verifier/discover';
import { reasonFor } from '@restoreproof/verifier/problem';
import { withoutSecrets } from '@restoreproof/verifier/secrets';
import type { Reason, Task } from '@restoreproof/workflows/schemas';

export type SourceReading = { backups: number } | { problem: Reason };

/** Lists the source as a check would, and downloads nothing. The answer fits a termination message. */
export async function readSource(task: Task): Promise<SourceReading> {
  try {
    const context = { privateFolder: await mkdtemp('/tmp/source-'), signal: new AbortController().signal };
    const backups = await listBackups(task.source, context);
    pickBackup(backups, task, Date.now());
    return { backups: backups.length };
  } catch (error) {
    const { code, message, remedy } = reasonFor(error);
    return { problem: { code, message: withoutSecrets(message, process.env).slice(0, 600), remedy } };
  }
}
