import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { until } from '../../support/wait.ts';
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

/** Leaves the lock of a backup job that was killed. */
export async function lock(path) {
  const env = { PATH: process.env.PATH, RESTIC_PASSWORD: secret };
  const job = spawn('restic', ['--repo', path, '--no-cache', 'backup', '--stdin'], { env });
  await until('the lock', () => readdirSync(`${path}/locks`).some((name) => /^\w{64}$/.test(name)));
  job.kill('SIGKILL');
  await once(job, 'exit');
}
