import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP link to a local port. While it is cut, bytes vanish and nobody is told, as when a cable is pulled. */
export async function startLink(targetPort) {
  const sockets = new Set();
  let isCut = false;

  function relay(from, to) {
    sockets.add(from);
    from.on('data', (bytes) => isCut || to.write(bytes));
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      to.destroy();
    });
  }

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    relay(near, far);
    relay(far, near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function dropConnections() {
    for (const socket of sockets) socket.destroy();
  }

  return {
    port: server.address().port,
    cut() {
      isCut = true;
    },
    mend() {
      dropConnections();
      isCut = false;
    },
    stop() {
      dropConnections();
      server.close();
    },
  };
}
