import { folderOf, tool } from '../backups.ts';
import { secret } from '../markers.ts';
import { copyOf, damage, largestFileIn, stateOf } from './folder-state.ts';
import { brokenServer } from './servers.ts';

export const needs = ['restic'];

export function newRepository() {
  const path = folderOf();
  const environment = { RESTIC_PASSWORD: secret };
  const restic = (args, cwd) => tool('restic', ['--repo', path, '--no-cache', ...args], { environment, cwd });
  restic(['init']);
  return {
    path,
    environment,
    /** Returns the snapshot's name. */
    save: (folder, ...options) =>
      JSON.parse(restic(['backup', '--json', '--quiet', ...options, '.'], folder)).snapshot_id,
  };
}

export function holding({ older, newest, foreign }) {
  const { path, environment, save } = newRepository();
  const olderName = save(folderOf({ 'shop.db': older }), '--host=db', '--tag=shop,daily').slice(0, 8);
  save(folderOf({ 'shop.db': newest }), '--host=db', '--tag=shop,daily');
  // Each of these is newer, and misses one filter.
  const foreignName = save(folderOf({ 'shop.db': foreign }), '--host=web', '--tag=shop,daily');
  save(folderOf({ 'shop.db': foreign }), '--host=db', '--tag=shop');

  const filters = ['--host', 'db', '--tag', 'shop', '--tag', 'daily'];
  const args = [`restic:${path}`, ...filters];
  return {
    args,
    environment,
    olderName,
    foreignName,
    state: () => stateOf(path),
    absent: () => ({ args: [`restic:${path}/nothing`] }),
    damaged() {
      const copy = copyOf(path);
      damage(largestFileIn(copy));
      return { args: [`restic:${copy}`, ...filters] };
    },
    refused: () => ({ args, environment: { RESTIC_PASSWORD: `wrong-${secret}` }, code: 'key_missing' }),
    unreachable: async () => ({ args: [`restic:rest:http://me:${secret}@${await brokenServer()}/`] }),
  };
}
