import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Preview } from '../handover.ts';
import { cacheEntryFor, copyFromCache, copyToCache } from './empty-server-cache.ts';
import { launchAt, prepareSite, type Site, searchPathOf } from './launch.ts';

/** Puts an empty data directory at a site of its own. It resolves however that ends. */
export async function provideEmptyServer(preview: Preview, site: Site, signal: AbortSignal): Promise<void> {
  try {
    // A durable check takes the time that `restore` would, which makes a server of its own.
    const entry = preview.durable ? undefined : cacheEntryFor(preview, site);
    if (entry && (await copyFromCache(entry, site.scratch))) return;
    await initialiseInProcess(site, signal);
    if (entry) await copyToCache(site.scratch, entry);
  } catch {
    // A cache may be read-only or full. Any other fault is met again by the restore, which reports it.
  }
}

async function initialiseInProcess(site: Site, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  prepareSite(site);
  const { program, args, uid, gid } = launchAt(site, {
    bundle: 'restore.cjs',
    args: (folder) => [folder, '--ahead'],
  });
  const env = { PATH: searchPathOf(site), LC_ALL: 'C', TZ: 'UTC' };
  const child = spawn(program, args, {
    uid,
    gid,
    env,
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  signal.addEventListener('abort', () => child.kill('SIGTERM'), { once: true });
  await once(child, 'close');
}
