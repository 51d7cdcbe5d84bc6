/** How a source is reached: as a path on a volume, or at a TCP port. */
export type Route = { path: string } | { port: number; speaksHttp: boolean };

export function httpPortOf(address: string): number {
  const url = URL.parse(address.includes('://') ? address : `https://${address}`);
  return Number(url?.port) || (url?.protocol === 'http:' ? 80 : 443);
}

export function overHttp(address = ''): Route {
  return { port: httpPortOf(address), speaksHttp: true };
}

export function overSsh(address: string): Route {
  return { port: Number(URL.parse(address)?.port) || 22, speaksHttp: false };
}
