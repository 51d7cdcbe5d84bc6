import { mkdtemp } from 'node:fs/promises';
import { probeSource } from '@restoreproof/verifier/discover';
import { reasonFor } from '@restoreproof/verifier/problem';
import { withoutSecrets } from '@restoreproof/verifier/secrets';
import type { Reason, Task } from '@restoreproof/workflows/schemas';

export type SourceReading = { backups: number } | { problem: Reason };

/** Lists the source as a check would, and downloads nothing. The answer fits a termination message. */
export async function readSource(task: Task): Promise<SourceReading> {
  try {
    const context = { privateFolder: await mkdtemp('/tmp/source-'), signal: new AbortController().signal };
    const { backups } = await probeSource(task, context);
    return { backups };
  } catch (error) {
    const { code, message, remedy } = reasonFor(error);
    return { problem: { code, message: withoutSecrets(message, process.env).slice(0, 600), remedy } };
  }
}
