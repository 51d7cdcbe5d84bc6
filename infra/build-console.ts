import { existsSync, globSync, statSync } from 'node:fs';
import { rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const sources = [
  'package-lock.json',
  'packages/console/{index.html,vite.config.ts,src/**}',
  'packages/workflows/src/{api,schemas}/*',
];

/** Builds dist/console, unless nothing that it is made from has changed. */
export async function buildConsole(root: string, startedAt: Date): Promise<void> {
  const stamp = join(root, 'dist/console/.built');
  const changedAt = (file: string) => statSync(file).mtimeMs;
  const changes = globSync(sources, { cwd: root }).map((file) => changedAt(join(root, file)));
  if (existsSync(stamp) && changedAt(stamp) > Math.max(...changes)) return;

  await rm(stamp, { force: true });
  // Under a test runner's NODE_ENV, Vite would bundle React's development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({ root: join(root, 'packages/console'), logLevel: 'warn' });

  await writeFile(stamp, '');
  await utimes(stamp, startedAt, startedAt);
}
