// Sends a person's browser through single sign-on, and takes the code that it brings back to this machine.
import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { describeSignInFailure } from '@restoreproof/workflows/api';
import { UsageError } from '../exit.ts';
import { printNote } from '../output/print.ts';

const patienceMs = 600_000;

/** The code is of use only with the verifier, which has not left this process. */
export async function signInWithBrowser(
  oidcUrl: string,
  opensBrowser: boolean,
): Promise<{ code: string; verifier: string }> {
  const verifier = randomBytes(32).toString('base64url');
  const outcome = Promise.withResolvers<string>();

  /** False for an address that is not the end of a sign-in. */
  function take(address = ''): boolean {
    const parameters = URL.parse(address.trim(), 'http://127.0.0.1')?.searchParams;
    const [code, failure] = [
      parameters?.get('code'),
      describeSignInFailure(parameters?.get('failure') ?? null),
    ];
    if (code) outcome.resolve(code);
    else if (failure) outcome.reject(new UsageError(failure));
    return Boolean(code || failure);
  }

  const server = createServer((request, response) => {
    response.writeHead(take(request.url) ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
    response.end('Go back to the terminal. You can close this page.\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = new URL(oidcUrl);
  url.searchParams.set('port', String((server.address() as AddressInfo).port));
  url.searchParams.set('challenge', createHash('sha256').update(verifier).digest('base64url'));
  printNote([
    'Sign in at this address:',
    '',
    `  ${url.href}`,
    '',
    'A browser on another machine will end at a page that does not load. Paste the address of that page here.',
  ]);
  if (opensBrowser) openBrowser(url);

  const pasted = createInterface({ input: process.stdin }).on('line', take);
  const timer = setTimeout(
    () => outcome.reject(new UsageError('Nobody signed in within 10 minutes. Try again.')),
    patienceMs,
  );
  try {
    return { code: await outcome.promise, verifier };
  } finally {
    clearTimeout(timer);
    pasted.close();
    server.close();
  }
}

/** The address comes from the server, so it must not name another kind of handler. It is printed either way. */
function openBrowser({ protocol, href }: URL): void {
  if (protocol !== 'https:' && protocol !== 'http:') return;
  const program = process.platform === 'darwin' ? 'open' : 'xdg-open';
  spawn(program, [href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
