import { tmpdir } from 'node:os';
import type { SourceListing } from '@restoreproof/workflows/api';
import { maxListedBackups } from '@restoreproof/workflows/evidence-limits';
import type { Source } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';
import { listBackups, newestFirst } from '../discover/discover.ts';
import { reasonFor } from '../problem.ts';
import { endChildren } from '../programs/children.ts';
import { socketFolder } from '../programs/server.ts';
import { withoutSecrets } from '../secrets.ts';

/** What a source holds, in the order in which a check chooses. It opens none of the backups. */
export async function listSource(source: Source, signal: AbortSignal): Promise<SourceListing> {
  await using cleanup = new AsyncDisposableStack();
  try {
    const found = await listBackups(source, { privateFolder: await socketFolder(tmpdir(), cleanup), signal });
    const backups = newestFirst(found)
      .slice(0, maxListedBackups)
      .map(({ name, location, createdAt, bytes }) => ({
        name,
        location: location.slice(0, 4096),
        storedAt: createdAt === undefined ? null : timestamp(createdAt),
        bytes: bytes ?? null,
      }));
    return { backups, total: found.length };
  } catch (error) {
    const reason = reasonFor(error);
    return { problem: { ...reason, message: withoutSecrets(reason.message, process.env) } };
  } finally {
    await endChildren();
  }
}
