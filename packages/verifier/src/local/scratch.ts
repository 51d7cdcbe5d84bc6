import { lstatSync, rmSync, type Stats } from 'node:fs';
import { chmod, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { overScratchLimit } from '../workspace.ts';

/** Files come and go while this looks. Handing each to another thread would take five times as long. */
async function diskUse(folder: string): Promise<number> {
  let bytes = 0;
  for (const name of await readdir(folder).catch(() => [])) {
    const stats = statsOf(join(folder, name));
    bytes += (stats?.blocks ?? 0) * 512;
    if (stats?.isDirectory()) bytes += await diskUse(join(folder, name));
  }
  return bytes;
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Aborts, with the problem as its reason, once the restored data outgrows the limit. */
export function watchScratch(scratch: string, limit: number): { signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  let watching = true;

  async function watch() {
    for (let pause = 500; watching; ) {
      await setTimeout(pause, undefined, { ref: false });
      const start = performance.now();
      if ((await diskUse(scratch)) > limit) return controller.abort(overScratchLimit('The restore', limit));
      // Looking may take a fiftieth of the time.
      pause = Math.max(500, 50 * (performance.now() - start));
    }
  }
  void watch();

  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      watching = false;
    },
  };
}

async function openUp(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await openUp(join(folder, entry.name));
  }
}

export async function removeScratch(scratch: string): Promise<void> {
  // Nothing else is left to run, and this is several times faster than removing file by file in JavaScript.
  const remove = async () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => openUp(scratch).then(remove));
}
