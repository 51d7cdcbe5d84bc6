import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout } from 'node:timers/promises';

export type Enforcement = 'enforced' | 'ignored' | 'unreachable';

interface Ports {
  allowed: number;
  denied: number;
}

export function listen({ allowed, denied }: Ports): void {
  for (const port of [denied, allowed]) createServer((socket) => socket.destroy()).listen(port);
}

async function connects(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port }).on('error', () => {});
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(2000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

async function comesTrue(withinMs: number, condition: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + withinMs;
  while (!(await condition())) {
    if (Date.now() >= deadline) return false;
    await setTimeout(200);
  }
  return true;
}

/**
 * A connection that fails proves nothing alone, so the allowed port must answer before and after it.
 * Both waits allow for a policy that takes effect after its Pod has started.
 */
export async function testEnforcement(host: string, ports: Ports, patienceMs = 5000): Promise<Enforcement> {
  const answers = () => connects(host, ports.allowed);
  if (!(await comesTrue(patienceMs * 3, answers))) return 'unreachable';
  if (!(await comesTrue(patienceMs, async () => !(await connects(host, ports.denied))))) return 'ignored';
  return (await answers()) ? 'enforced' : 'unreachable';
}
