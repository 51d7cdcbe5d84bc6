import { descriptionOf, locationOf } from '@restoreproof/workflows/catalogue';
import type { Source, Task } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { withoutCredentials } from '../names.ts';
import { Problem } from '../problem.ts';
import type { Backup } from '../sources/source.ts';

export function pickBackup(backups: Backup[], { source, backup: name }: Task, now: number): Backup {
  const newestFirst = backups.toSorted(
    (a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || (a.name < b.name ? 1 : -1),
  );
  const missing = (which: string) =>
    new Problem('no_backup', `There is no backup ${which}at ${describe(source)}.`);

  if (name !== undefined) {
    const named = newestFirst.find((backup) =>
      backup.goesByPrefix ? backup.name.startsWith(name) : backup.name === name,
    );
    if (!named) throw missing(`named ${withoutCredentials(name)} `);
    return named;
  }

  if (typeof source.pick === 'object') {
    const earliest = now - durationMs(source.pick.randomWithin);
    const recent = newestFirst.filter(({ createdAt }) => (createdAt ?? now) >= earliest);
    const chosen = recent[Math.floor(Math.random() * recent.length)];
    if (!chosen) throw missing(`from the last ${source.pick.randomWithin} `);
    return chosen;
  }

  if (!newestFirst[0]) throw missing('');
  return newestFirst[0];
}

function describe(source: Source): string {
  const given = descriptionOf(source).filters?.(source).filter(Boolean).join(', ');
  return withoutCredentials(locationOf(source)) + (given ? ` that matches ${given}` : '');
}
