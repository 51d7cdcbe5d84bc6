import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { freePort } from '../support/ports.ts';

/** Reaches the scheduler as the chart's notes say. A forward serves one Pod, so `reconnect` follows a roll-out. */
export async function forwardScheduler(kubeconfig, namespace) {
  const port = await freePort();
  let child;

  async function stop() {
    if (child?.kill()) await once(child, 'exit');
  }

  async function reconnect() {
    await stop();
    const args = ['--kubeconfig', kubeconfig, '-n', namespace, 'port-forward', 'service/restoreproof'];
    child = spawn('kubectl', [...args, `${port}:7420`], { stdio: ['ignore', 'pipe', 'ignore'] });
    await new Promise((resolve, reject) => {
      child.stdout.on('data', resolve);
      child.on('exit', () => reject(new Error('kubectl port-forward ended.')));
    });
  }

  await reconnect();
  return { url: `http://127.0.0.1:${port}`, reconnect, stop };
}
