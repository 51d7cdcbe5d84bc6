import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * A port that is free now. It lies below the range that the kernel hands to outgoing connections, so a server that
 * is restarted on it finds it still free.
 */
export async function freePort(host = '127.0.0.1') {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 22_000);
    const server = createServer();
    try {
      await once(server.listen(port, host), 'listening');
    } catch (error) {
      if (error.code === 'EADDRINUSE') continue;
      throw error;
    }
    await server[Symbol.asyncDispose]();
    return port;
  }
}
