import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { launchAt, prepareSite, type Site, searchPathOf } from './launch.ts';

/** Has the engine make its empty data directory, at a site of its own. It resolves however that ends. */
export async function initialiseInProcess(site: Site, signal: AbortSignal): Promise<void> {
  try {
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
  } catch {
    // The restore meets the same fault, and reports it.
  }
}
