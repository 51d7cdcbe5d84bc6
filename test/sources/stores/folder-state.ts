import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { flipped, folderOf, sha256 } from '../backups.ts';

function pathsIn(folder) {
  return ['', ...readdirSync(folder, { recursive: true })].map((name) => join(folder, name));
}

/** With the folders' own times, so that a lock which came and went shows too. */
export function stateOf(folder) {
  return pathsIn(folder).map((path) => {
    const stats = statSync(path);
    return [path, stats.mtimeMs, stats.isFile() && sha256(readFileSync(path))];
  });
}

export function copyOf(folder) {
  const copy = folderOf();
  cpSync(folder, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

export function largestFileIn(folder) {
  return pathsIn(folder).sort((a, b) => statSync(b).size - statSync(a).size)[0];
}

export function damage(file) {
  chmodSync(file, 0o600);
  writeFileSync(file, flipped(readFileSync(file)));
}
