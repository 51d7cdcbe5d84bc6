import { flipped, gzip } from '../backups.ts';
import { secret } from '../markers.ts';
import { brokenServer, httpsServer } from './servers.ts';

export const needs = ['openssl'];

export async function holding({ newest, foreign }) {
  const files = {
    '/shop.gz': gzip(newest),
    '/other.gz': gzip(foreign),
    '/damaged.gz': flipped(gzip(newest)),
  };
  const writes = [];
  const { origin, environment } = await httpsServer(({ method, url, headers }, response) => {
    if (method !== 'GET') writes.push(method);
    if (headers.authorization !== `Bearer ${secret}`) return response.writeHead(401).end();
    response.writeHead(files[url] ? 200 : 404, { 'last-modified': new Date().toUTCString() }).end(files[url]);
  });

  const args = [`${origin}/shop.gz`];
  return {
    args,
    environment: { ...environment, HTTPS_AUTHORIZATION: `Bearer ${secret}` },
    // One URL holds one backup.
    olderName: undefined,
    foreignName: `${origin}/other.gz`,
    state: () => [...writes],
    absent: () => ({ args: [`${origin}/nothing.gz`] }),
    damaged: () => ({ args: [`${origin}/damaged.gz`] }),
    refused: () => ({
      args,
      environment: { HTTPS_AUTHORIZATION: `Bearer wrong-${secret}` },
      code: 'source_denied',
    }),
    unreachable: async () => ({
      args: [`https://me:${secret}@${await brokenServer()}/shop.gz?signature=${secret}`],
    }),
  };
}
