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
export function pathWithProbe({ file, port, secret }) {
  const probe = `#!/bin/bash
    can() { ("$@") >/dev/null 2>&1 && echo true || echo false; }
    connect() { : </dev/tcp/127.0.0.1/${port}; }
    printf '{ "network": %s, "reads": %s, "writes": %s, "secret": %s }' \\
      "$(can connect)" "$(can cat ${file})" "$(can touch ${file}.written)" \\
      "$(can grep -q ${secret} /proc/$$/environ /proc/$PPID/environ)" >seen.partial
    mv seen.partial seen
    exec sleep 600`;
  return pathWith('sqlite3', probe);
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
