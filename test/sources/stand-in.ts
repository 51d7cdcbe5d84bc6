import { chmodSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/wait.ts';
import { folderOf } from './backups.ts';

/** A PATH on which a program is this script. */
export function pathWith(name, script) {
  const prefix = folderOf({ [`bin/${name}`]: script });
  for (const path of ['', 'bin', `bin/${name}`]) chmodSync(join(prefix, path), 0o755);
  return `${prefix}/bin:${process.env.PATH}`;
}

/** Runs as sqlite3, with all that a command in a dump would have. It notes what it can reach, and then hangs. */
const probe = `
  const { readFileSync, writeFileSync, readdirSync, renameSync } = require('node:fs');
  const can = (act) => { try { act(); return true; } catch { return false; } };
  const environments = readdirSync('/proc').filter(Number).map((pid) => {
    try { return readFileSync('/proc/' + pid + '/environ', 'utf8'); } catch { return ''; }
  });
  function note(network) {
    writeFileSync('seen.partial', JSON.stringify({
      network,
      reads: can(() => readFileSync(file)),
      writes: can(() => writeFileSync(file + '.written', '')),
      secret: environments.join().includes(secret),
    }));
    renameSync('seen.partial', 'seen');
  }
  require('node:net').connect(port, '127.0.0.1').on('connect', () => note(true)).on('error', () => note(false));
  setInterval(() => {}, 1e6);`;

export function pathWithProbe(targets) {
  return pathWith(
    'sqlite3',
    `#!${process.execPath}\nconst { file, port, secret } = ${JSON.stringify(targets)};${probe}`,
  );
}

/** The file in which the probe of a running `verify` noted what it reached. */
export function notesOf({ temporary }) {
  return until('the probe', () => globSync(`${temporary}/*/work/seen`)[0]);
}

/** Every process below one, as the machine sees them. */
export function descendantsOf(pid) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

export function isAlive(pid) {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
