import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Test files share the backups that they make. RESTOREPROOF_TEST_BACKUPS keeps them between runs too. */
export default function setup(project) {
  const kept = process.env.RESTOREPROOF_TEST_BACKUPS;
  const folder = kept ?? mkdtempSync(join(tmpdir(), 'restoreproof-backups-'));
  project.provide('backups', folder);
  return kept ? undefined : () => rmSync(folder, { recursive: true, force: true });
}
