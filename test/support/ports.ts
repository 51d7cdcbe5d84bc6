import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * Above 10080, the last of the ports that fetch and browsers refuse. Below the range that the kernel hands to outgoing
 * connections, so a server that is restarted on one finds it still free.
 */
const range = [10_081, 32_000];

/** A port that is free now, and that no other test gets for as long as this process lives. */
export async function freePort(host = '127.0.0.1') {
  for (;;) {
    const port = randomInt(...range);
    try {
      // Tests in other processes see this reservation, and it is in no TCP server's way.
      await once(createSocket('udp4').unref().bind(port, '127.0.0.1'), 'listening');
      const server = createServer();
      await once(server.listen(port, host), 'listening');
      await server[Symbol.asyncDispose]();
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}
