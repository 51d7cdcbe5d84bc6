import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { folderOf, tool } from '../backups.ts';
import { secret } from '../markers.ts';
import { copyOf, damage, largestFileIn, stateOf } from './folder-state.ts';

export const needs = ['borg'];

export function newRepository() {
  const path = folderOf();
  const environment = { BORG_PASSPHRASE: secret };
  const borg = (args, cwd) => tool('borg', args, { environment, cwd });
  borg(['init', '--encryption=repokey', path]);
  return {
    path,
    environment,
    save: (folder, name = '{now}', options = []) =>
      borg(['create', ...options, `${path}::${name}`, '.'], folder),
  };
}

export function holding({ older, newest, foreign }) {
  const { path, environment, save } = newRepository();
  // Borg tells the time only to the second, and the names sort the other way round.
  const aMinuteAgo = new Date(Date.now() - 60_000).toISOString().slice(0, 19);
  save(folderOf({ 'shop.db': older }), 'shop-b {{now}}', ['--timestamp', aMinuteAgo]);
  save(folderOf({ 'shop.db': newest }), 'shop-a');
  save(folderOf({ 'shop.db': foreign }), 'other');

  const args = [`borg:${path}`, '--archive', 'shop-*'];
  return {
    args,
    // Borg gives its times in the local zone.
    environment: { ...environment, TZ: 'Asia/Tokyo' },
    olderName: 'shop-b {now}',
    foreignName: 'other',
    state: () => stateOf(path),
    absent: () => ({ args: [`borg:${path}/nothing`] }),
    damaged() {
      const copy = copyOf(path);
      damage(largestFileIn(copy));
      return { args: [`borg:${copy}`, ...args.slice(1)] };
    },
    refused: () => ({ args, environment: { BORG_PASSPHRASE: `wrong-${secret}` }, code: 'key_missing' }),
    // In place of an ssh that cannot connect.
    unreachable: () => ({ args: ['borg:ssh://backups.invalid/shop'], environment: { BORG_RSH: 'false' } }),
  };
}

/** Leaves the lock of a backup job that was killed. */
export function lock(path) {
  expect(() => tool('borg', ['with-lock', path, 'sh', '-c', 'kill -9 $PPID'])).toThrow();
  expect(readdirSync(path)).toContain('lock.exclusive');
}
