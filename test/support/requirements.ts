import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(name) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** For `describe.skipIf`: says why a suite is skipped, and refuses to skip it in CI. */
export function lacks(need, isThere) {
  if (isThere) return false;
  if (process.env.CI === 'true') throw new Error(`These tests need ${need}, and CI may skip none.`);
  console.warn(`Skipped: these tests need ${need}.`);
  return true;
}

export function lacksPrograms(...names) {
  const missing = names.filter((name) => !findProgram(name));
  return lacks(missing.join(', '), missing.length === 0);
}
