import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** An HTTP server that accepts every webhook and keeps it. */
export async function startReceiver(host = '127.0.0.1') {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body) received.push({ id: request.headers['webhook-id'], ...JSON.parse(body) });
    response.end();
  });
  await once(server.listen(0, host), 'listening');

  return {
    url: `http://${host}:${server.address().port}/`,
    received,
    ofType: (wanted) => received.filter(({ type }) => type === wanted),
    async stop() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
