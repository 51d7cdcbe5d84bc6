import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

/**
 * Offers a server's socket on a loopback port, for as long as this process lives. No URL for a socket is understood by
 * every driver, and some that misread one would try the usual port of localhost.
 */
export async function bridgeTo(socket: string): Promise<number> {
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = connect({ path: socket, allowHalfOpen: true });
    // Either end learns of a failure by the close of its connection.
    pipeline(client, upstream, client, () => {});
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return (server.address() as AddressInfo).port;
}
