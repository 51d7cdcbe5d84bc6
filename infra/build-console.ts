import { existsSync, readFileSync, statSync } from 'node:fs';
import { rm, utimes, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';

/** What the console is made from, beside the modules that it imports. */
const settings = ['package-lock.json', 'infra/build-console.ts', 'packages/console/vite.config.ts'];

/** Builds dist/console, unless nothing that the last build read has changed. */
export async function buildConsole(root: string, startedAt: Date): Promise<void> {
  const stamp = join(root, 'dist/console/.built');
  if (isCurrent(root, stamp)) return;
  await rm(stamp, { force: true });

  // Under a test runner's NODE_ENV, Vite would bundle React's development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  const sources = [...settings];
  await build({
    root: join(root, 'packages/console'),
    logLevel: 'warn',
    plugins: [
      {
        name: 'list-sources',
        buildEnd() {
          const files = [...this.getModuleIds()].filter(existsSync).map((file) => relative(root, file));
          sources.push(...files.filter((file) => !file.includes('node_modules')));
        },
      },
    ],
  });

  await writeFile(stamp, sources.sort().join('\n'));
  await utimes(stamp, startedAt, startedAt);
}

function isCurrent(root: string, stamp: string): boolean {
  const changedAt = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
  if (!existsSync(stamp)) return false;
  const sources = [...settings, ...readFileSync(stamp, 'utf8').split('\n')];
  return sources.every((file) => changedAt(join(root, file)) < changedAt(stamp));
}
