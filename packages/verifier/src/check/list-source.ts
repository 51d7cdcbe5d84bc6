import type { SourceListing } from '@restoreproof/workflows/api';
import { maxListedBackups } from '@restoreproof/workflows/evidence-limits';
import type { Source } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';
import { listBackups, newestFirst } from '../discover/discover.ts';
import { listing } from './listing.ts';

/** What a source holds, in the order in which a check chooses. It opens none of the backups. */
export function listSource(source: Source, signal: AbortSignal): Promise<SourceListing> {
  return listing(signal, async (context) => {
    const found = await listBackups(source, context);
    const backups = newestFirst(found)
      .slice(0, maxListedBackups)
      .map(({ name, location, createdAt, bytes }) => ({
        name,
        location: location.slice(0, 4096),
        storedAt: createdAt === undefined ? null : timestamp(createdAt),
        bytes: bytes ?? null,
      }));
    return { backups, total: found.length };
  });
}
