import type { Source } from '@restoreproof/workflows/schemas';

/** How a source is reached: as a path on a volume, or at a TCP port. */
export type Route = { path: string } | { port: number; speaksHttp: boolean };

export function httpPortOf(address: string): number {
  const url = URL.parse(address.includes('://') ? address : `https://${address}`);
  return Number(url?.port) || (url?.protocol === 'http:' ? 80 : 443);
}

function overHttp(address = ''): Route {
  return { port: httpPortOf(address), speaksHttp: true };
}

function overSsh(address: string): Route {
  return { port: Number(URL.parse(address)?.port) || 22, speaksHttp: false };
}

function resticRoute(repository: string): Route {
  const [, backend, rest = ''] = /^([a-z0-9]+):(.*)/s.exec(repository) ?? [];
  switch (backend) {
    case undefined:
      return { path: repository };
    case 'local':
      return { path: rest };
    case 'sftp':
      return overSsh(repository);
    case 's3':
    case 'rest':
      return overHttp(rest);
    default:
      return overHttp();
  }
}

function borgRoute(repository: string): Route {
  if (repository.startsWith('file://')) return { path: repository.slice('file://'.length) };
  return /^[^/]*:/.test(repository) ? overSsh(repository) : { path: repository };
}

export function routeOf(source: Source): Route {
  switch (source.type) {
    case 'file':
      return { path: source.path };
    case 's3':
      return overHttp(source.endpoint);
    case 'https':
      return overHttp(source.url);
    case 'restic':
      return resticRoute(source.repository);
    case 'borg':
      return borgRoute(source.repository);
  }
}
