// The scheduler answers both under the path of its public address and at the root, so a proxy may pass that path on or
// take it off, and probes and port forwards need not know it.
import type { Api } from './context.ts';

/** Such as `/restoreproof`, or nothing. */
export function prefixOf(publicUrl: string | undefined): string {
  return publicUrl ? new URL(publicUrl).pathname.replace(/\/$/, '') : '';
}

export function withoutPrefix(url: string, prefix: string): string {
  const rest = url.slice(prefix.length);
  if (!url.startsWith(prefix) || !/^([/?]|$)/.test(rest)) return url;
  return rest.startsWith('/') ? rest : `/${rest}`;
}

export function answerUnderPrefix(api: Api, prefix: string): void {
  if (!prefix) return;
  // The console's page finds its files by relative addresses, which start from the last slash.
  api.addHook('onRequest', async ({ originalUrl }, reply) => {
    if (originalUrl.split('?')[0] === prefix) return reply.redirect(`${prefix}/`);
  });
  api.addHook('onSend', async (_request, reply) => {
    const location = reply.getHeader('location');
    if (typeof location === 'string' && location.startsWith('/v1/'))
      reply.header('location', prefix + location);
  });
}
