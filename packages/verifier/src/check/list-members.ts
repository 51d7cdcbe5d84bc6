import { tmpdir } from 'node:os';
import type { Reason, Source } from '@restoreproof/workflows/schemas';
import { unlessAborted } from '../deadline.ts';
import { discoverMembers, type Members } from '../discover/discover.ts';
import { reasonFor } from '../problem.ts';
import { endChildren } from '../programs/children.ts';
import { socketFolder } from '../programs/server.ts';
import { withoutSecrets } from '../secrets.ts';

/** The members of a source that has `{each}`. A source with none has the problem `no_backup`. */
export async function listMembers(
  source: Source,
  { exclude, signal }: { exclude?: string[] | undefined; signal: AbortSignal },
): Promise<Members | { problem: Reason }> {
  await using cleanup = new AsyncDisposableStack();
  try {
    const context = { privateFolder: await socketFolder(tmpdir(), cleanup), signal };
    return await unlessAborted(discoverMembers(source, exclude, context), signal);
  } catch (error) {
    const reason = reasonFor(error);
    return { problem: { ...reason, message: withoutSecrets(reason.message, process.env) } };
  } finally {
    await endChildren();
  }
}
