import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../../../test/support/ports.ts';
import { testEnforcement } from './network-probe.ts';

async function port(isOpen) {
  const number = await freePort();
  if (!isOpen) return number;
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(number, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return number;
}

test.for([
  [true, false, 'enforced'],
  [true, true, 'ignored'],
  [false, false, 'unreachable'],
])('allowed port open: %s, denied port open: %s, so policies are %s', async ([allowed, denied, found]) => {
  const ports = { allowed: await port(allowed), denied: await port(denied) };

  expect(await testEnforcement('127.0.0.1', ports, 100)).toBe(found);
});
