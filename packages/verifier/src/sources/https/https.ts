import { posix } from 'node:path';
import { unescape as unescapeName } from 'node:querystring';
import type { Chunks } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { withoutCredentials } from '../names.ts';
import type { ListBackups } from '../source.ts';

const maxRedirects = 5;

export const listBackups: ListBackups<'https'> = async (source, { signal }) => {
  const url = new URL(source.url);
  const account = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const authorization = url.username
    ? `Basic ${Buffer.from(account).toString('base64')}`
    : process.env.HTTPS_AUTHORIZATION;
  Object.assign(url, { username: '', password: '' });

  async function get(address: URL, redirects = 0): Promise<Response> {
    // Credentials go to the source's own server only.
    const headers = {
      'accept-encoding': 'identity',
      ...(authorization && address.origin === url.origin && { authorization }),
    };
    const response = await fetch(address, { headers, signal, redirect: 'manual' }).catch(unreachable);
    const location = response.headers.get('location');
    if (response.ok || !location) return response;

    await response.body?.cancel();
    const next = new URL(location, address);
    if (next.protocol === 'https:' && redirects < maxRedirects) return get(next, redirects + 1);
    throw new Problem(
      'source_unreachable',
      'The server redirects too often, or to an address that is not HTTPS.',
    );
  }

  const response = await get(url);
  if (response.status === 404 || response.status === 410) return [];
  if (response.status !== 200) {
    const isRefusal = response.status === 401 || response.status === 403;
    const message = `${withoutCredentials(url.href)} answers with status ${response.status}.`;
    if (!isRefusal) throw new Problem('source_unreachable', message);
    throw new Problem(
      'source_denied',
      message,
      'Put the value of an Authorization header in HTTPS_AUTHORIZATION.',
    );
  }

  async function beside(name: string): Promise<Chunks | undefined> {
    // A query names or signs this one file.
    if (url.search) return undefined;
    const other = await get(new URL(`./${encodeURIComponent(name)}`, url));
    if (other.status >= 500)
      throw new Problem('source_unreachable', `${name} answers with status ${other.status}.`);
    // Some servers answer every path with a page.
    if (other.status === 200 && !other.headers.get('content-type')?.includes('html')) return bodyOf(other);
    await other.body?.cancel();
    return undefined;
  }

  const name = posix.basename(url.pathname);
  return [
    {
      name: source.url,
      location: withoutCredentials(url.href),
      createdAt: Date.parse(response.headers.get('last-modified') ?? '') || undefined,
      bytes: Number(response.headers.get('content-length')) || undefined,
      open: async () => ({ kind: 'file', name: unescapeName(name), chunks: bodyOf(response), beside }),
    },
  ];
};

async function* bodyOf(response: Response): Chunks {
  try {
    for await (const chunk of response.body ?? [])
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  } catch (error) {
    unreachable(error);
  }
}

/** A download that breaks off says nothing about the backup. */
function unreachable(error: unknown): never {
  const { message } = ((error as Error).cause ?? error) as Error;
  const remedy = /certificate/.test(message)
    ? "For a private authority, put its certificate's path in NODE_EXTRA_CA_CERTS."
    : undefined;
  throw new Problem('source_unreachable', `The download failed: ${message}`, remedy);
}
