import { posix } from 'node:path';
import type { Source } from '@restoreproof/workflows/schemas';
import { Refusal } from './refusal.ts';

/** Without this, a trigger token could point a plan's credentials at anything that they can read. */
export function requireBackupOfSource(source: Source, backup: string): void {
  const expected = mismatch(source, backup);
  if (expected) throw new Refusal('invalid', `The backup is not one of the plan's source. Name ${expected}.`);
}

/** What the name should have been, or undefined when it fits. */
function mismatch(source: Source, backup: string): string | undefined {
  switch (source.type) {
    case 'file':
      return fits(backup, source.path) ? undefined : `a full path that matches ${source.path}`;
    case 's3':
      return fits(backup, source.url) ? undefined : `a URL that matches ${source.url}`;
    case 'https':
      return backup === source.url ? undefined : "the source's own URL, or no backup at all";
    case 'restic':
      return /^[0-9a-f]{8,64}$/.test(backup) ? undefined : "a snapshot's id";
    case 'borg': {
      const archives = source.archive ?? '*';
      return !backup.includes('/') && fits(backup, archives)
        ? undefined
        : `an archive that matches ${archives}`;
    }
  }
}

function fits(name: string, pattern: string): boolean {
  // Matching resolves dot segments, but a link or an object store would not resolve them the same way.
  if (name.split('/').some((segment) => segment === '.' || segment === '..')) return false;
  return name === pattern || posix.matchesGlob(name, pattern);
}
