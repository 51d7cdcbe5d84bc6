import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** An HTTP receiver for one test. `answer` may be replaced at any time; `accepted` holds what got a 2xx. */
export async function startInbox(answer = (response, _request) => response.end(), host = '127.0.0.1') {
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;

    const { url: path, headers } = incoming;
    const request = { path, headers, body, json: JSON.parse(body), at: Date.now() };
    inbox.requests.push(request);
    inbox.answer(response, request);
    if (response.writableEnded && response.statusCode < 300) inbox.accepted.push(request);
  });
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const inbox = {
    url: `http://${host}:${server.address().port}`,
    answer,
    requests: [],
    accepted: [],
    types: () => inbox.accepted.map(({ json }) => json.type),
  };
  return inbox;
}

export const answerWith =
  (status, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end();
