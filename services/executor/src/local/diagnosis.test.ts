import { chmodSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { planSchema } from '@restoreproof/workflows/schemas';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { workerConfigurationSchema } from '../configuration.ts';
import { diagnoseSource } from './diagnosis.ts';

const folder = mkdtempSync(join(tmpdir(), 'restoreproof-diagnosis-'));
const { local: settings } = workerConfigurationSchema.parse({ local: { directory: folder } });
const diagnose = (source) => diagnoseSource(planSchema.parse({ name: 'shop', source }), settings);

/** Root reads everything, so it looks as the user nobody. */
async function unprivileged(work) {
  const user = process.geteuid();
  if (user === 0) process.seteuid(65_534);
  return work().finally(() => process.seteuid(user));
}

beforeAll(async () => {
  chmodSync(folder, 0o755);
  mkdirSync(join(folder, 'base'));
  mkdirSync(join(folder, 'repository'), { mode: 0 });
  writeFileSync(join(folder, 'monday.dump'), 'open');
  utimesSync(join(folder, 'monday.dump'), 1, 1);
  for (const name of ['tuesday.dump', 'base/PG_VERSION']) writeFileSync(join(folder, name), 'x', { mode: 0 });
  // Loads the code while this user can still read it.
  await diagnose({ type: 'file', path: join(folder, 'monday.dump') });
});
afterAll(() => {
  chmodSync(join(folder, 'repository'), 0o700);
  rmSync(folder, { recursive: true });
});

test.for([
  ['a readable file', 'monday.dump', 'ok', 'monday.dump'],
  ['a closed newest file beside a readable older one', '*.dump', 'broken', 'tuesday.dump'],
  ['a folder with a closed file in it', 'base', 'broken', 'PG_VERSION'],
  ['a glob with no match', '*.sql', 'broken', '*.sql'],
])('%s', async ([, path, status, named]) => {
  const finding = await unprivileged(() => diagnose({ type: 'file', path: join(folder, path) }));
  expect(finding).toMatchObject({ status, message: expect.stringContaining(named) });
});

test('a repository that may not be entered is broken', async () => {
  const finding = await unprivileged(() =>
    diagnose({ type: 'restic', repository: join(folder, 'repository') }),
  );
  expect(finding).toMatchObject({ status: 'broken', message: expect.stringContaining('EACCES') });
});
