import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';

/** An HTTP proxy to the one server at `target`. `asked` holds the method of each request that came through. */
export async function startProxy(target, host = '127.0.0.1') {
  const { hostname, port } = new URL(target);
  const asked = [];

  const server = createServer((incoming, response) => {
    const { method, headers, url } = incoming;
    asked.push(method);
    const onward = request({ hostname, port, method, headers, path: url.replace(/^http:\/\/[^/]+/, '') });
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    pipeline(incoming, onward, () => {});
  });
  server.on('connect', ({ method }, socket) => {
    asked.push(method);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, hostname), socket, () => {});
  });
  await once(server.listen(0, host).unref(), 'listening');

  return { url: `http://${host}:${server.address().port}`, asked };
}
