import { chmodSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { fileOf, folderOf, gzip } from '../backups.ts';
import { copyOf, damage, stateOf } from './folder-state.ts';

export const needs = ['setpriv'];

/** Root reads every file, unless it gives that right up. */
const withoutRootsRights =
  process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];

export function holding({ older, newest, foreign }) {
  // The names sort the other way round.
  const folder = folderOf({ 'shop-b.gz': gzip(older), 'shop-a.gz': gzip(newest), 'other.gz': gzip(foreign) });
  const yesterday = new Date(Date.now() - 86_400_000);
  utimesSync(join(folder, 'shop-b.gz'), yesterday, yesterday);

  return {
    args: [`${folder}/shop-*`],
    olderName: `${folder}/shop-b.gz`,
    foreignName: `${folder}/other.gz`,
    state: () => stateOf(folder),
    absent: () => ({ args: [`${folder}/nothing-*`] }),
    damaged() {
      const copy = copyOf(folder);
      damage(join(copy, 'shop-a.gz'));
      return { args: [`${copy}/shop-*`] };
    },
    refused() {
      const file = fileOf(newest);
      chmodSync(file, 0);
      return { args: [file], under: withoutRootsRights, code: 'source_denied' };
    },
    unreachable() {
      const loop = join(folderOf(), 'mount');
      symlinkSync(loop, loop);
      return { args: [`${loop}/shop-*`] };
    },
  };
}
