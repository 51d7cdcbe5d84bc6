import { isVerdict } from '@restoreproof/workflows/api';
import { until } from './wait.ts';

/** A path is within the project (`checks`), unless it starts with a slash (`/readyz`). */
export function apiClient(url, token, project = 'default') {
  /** Gives the status and the body, whatever they are. */
  async function send(method, path, body = undefined, headers = {}) {
    const response = await fetch(url + (path.startsWith('/') ? path : `/v1/projects/${project}/${path}`), {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJson = /json/.test(response.headers.get('content-type') ?? '');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** Gives the body, and throws on an error. */
  async function request(method, path, body = undefined, headers = {}) {
    const answer = await send(method, path, body, headers);
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${answer.status} ${answer.body.detail}`);
    return answer.body;
  }

  const api = {
    url,
    send,
    request,
    get: (path) => request('GET', path),
    post: (path, body = undefined) => request('POST', path, body),
    apply: (configuration) => api.post('apply', configuration),
    enqueue: async (plan) => (await api.post('checks', { plan })).id,

    /** Reads a resource until it is as wanted. It outlasts a restart of the server. */
    async untilRead(path, isWanted, options = {}) {
      let last;
      const probe = async () => {
        last = await api.get(path);
        return isWanted(last) && last;
      };
      return until(path, probe, options).catch((error) => {
        throw new Error(`${error.message} It was last ${JSON.stringify(last)?.slice(0, 3000)}`, {
          cause: error.cause,
        });
      });
    },
    /** The check, once it has its verdict and holds no slot. */
    settled: (id, options = {}) =>
      api.untilRead(
        `checks/${id}`,
        ({ status, executions }) =>
          isVerdict(status) && executions.every(({ state }) => state === 'released'),
        options,
      ),
    run: async (plan) => api.settled(await api.enqueue(plan)),
  };
  return api;
}
