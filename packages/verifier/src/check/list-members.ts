import type { Reason, Source } from '@restoreproof/workflows/schemas';
import { discoverMembers, type Members } from '../discover/discover.ts';
import { listing } from './listing.ts';

/** The members of a source that has `{each}`. A source with none has the problem `no_backup`. */
export function listMembers(
  source: Source,
  { exclude, signal }: { exclude?: string[] | undefined; signal: AbortSignal },
): Promise<Members | { problem: Reason }> {
  return listing(signal, (context) => discoverMembers(source, exclude, context));
}
