// The client library reads the kubeconfig and authenticates. Its generated calls are not used: they open a connection
// each, have no deadline, and silently drop the fields that they do not know.
import { setTimeout } from 'node:timers/promises';
import {
  type CoreV1Event,
  type HttpMethod,
  KubeConfig,
  RequestContext,
  type V1Job,
  type V1NetworkPolicy,
  type V1PersistentVolumeClaim,
  type V1Pod,
  type V1Status,
} from '@kubernetes/client-node';
import { type Dispatcher, fetch, getGlobalDispatcher, type Response } from 'undici';

const callDeadlineMs = 15_000;
const watchSeconds = 240;

export interface Objects {
  jobs: V1Job;
  pods: V1Pod;
  persistentvolumeclaims: V1PersistentVolumeClaim;
  networkpolicies: V1NetworkPolicy;
  events: CoreV1Event;
}

export type Kind = keyof Objects;

const groupPaths: Record<Kind, string> = {
  jobs: '/apis/batch/v1',
  pods: '/api/v1',
  persistentvolumeclaims: '/api/v1',
  networkpolicies: '/apis/networking.k8s.io/v1',
  events: '/api/v1',
};

/** The API server's answer. Any other error means that there was none. */
export class ApiError extends Error {
  readonly code: number;
  /** Tells apart answers that share a code, such as `AlreadyExists` and `Conflict`. */
  readonly reason: string | undefined;

  constructor(code: number, status: V1Status) {
    super(status.message ?? `Kubernetes answered ${code}.`);
    this.code = code;
    this.reason = status.reason;
  }
}

/** For `catch`: an answer with one of these reasons becomes `undefined`. */
export function tolerate(...reasons: string[]) {
  return (error: unknown): undefined => {
    if (!(error instanceof ApiError && reasons.includes(error.reason ?? ''))) throw error;
  };
}

interface Call {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  query?: Record<string, string>;
  body?: object;
  contentType?: string;
  signal?: AbortSignal;
  deadlineMs?: number;
}

interface Named {
  metadata?: { name?: string; uid?: string };
}

function loadKubeconfig(file: string | undefined): KubeConfig {
  const kubeconfig = new KubeConfig();
  if (file) kubeconfig.loadFromFile(file);
  else kubeconfig.loadFromDefault();

  // When the library finds nothing, it falls back on plain HTTP to this machine.
  if (!kubeconfig.getCurrentCluster()?.server.startsWith('https://')) {
    throw new Error(
      'Found no Kubernetes cluster to reach over HTTPS. Run the executor in a Pod, or set kubernetes.kubeconfig.',
    );
  }
  return kubeconfig;
}

/** Node 24's HTTP/2 can write to freed memory, which crashes the process. The library's agents take no options. */
const withoutHttp2: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
  dispatch({ ...options, allowH2: false } as typeof options, handler);

/** Calls to one cluster, each with a deadline, over shared connections. */
export class Api {
  readonly #kubeconfig: KubeConfig;
  readonly #server: string;
  readonly #namespace: string;
  #connections: Dispatcher | undefined;

  constructor({ kubeconfig, namespace }: { kubeconfig?: string; namespace: string }) {
    this.#kubeconfig = loadKubeconfig(kubeconfig);
    this.#server = this.#kubeconfig.getCurrentCluster()?.server.replace(/\/$/, '') ?? '';
    this.#namespace = namespace;
  }

  /** Set when this process runs in a Pod, with the Pod's service account. */
  get ownNamespace(): string | undefined {
    const context = this.#kubeconfig.getContextObject(this.#kubeconfig.currentContext);
    return context?.name === 'inClusterContext' ? context.namespace : undefined;
  }

  path(kind: Kind, name?: string, namespace = this.#namespace): string {
    return `${groupPaths[kind]}/namespaces/${namespace}/${kind}${name ? `/${name}` : ''}`;
  }

  async json<Result>(path: string, call: Call = {}): Promise<Result> {
    return (await (await this.#send(path, call)).json()) as Result;
  }

  async text(path: string, call: Call = {}): Promise<string> {
    return (await this.#send(path, call)).text();
  }

  async list<K extends Kind>(kind: K, selectors: Record<string, string>): Promise<Objects[K][]> {
    return (await this.json<{ items: Objects[K][] }>(this.path(kind), { query: selectors })).items;
  }

  create<K extends Kind>(kind: K, body: Objects[K], signal?: AbortSignal): Promise<Objects[K]> {
    return this.json(this.path(kind), { method: 'POST', query: { fieldValidation: 'Strict' }, body, signal });
  }

  /** A JSON patch, which fails on any other object of the same name. */
  async patch(kind: Kind, { metadata }: Named, operations: object[], signal?: AbortSignal): Promise<void> {
    const body = [{ op: 'test', path: '/metadata/uid', value: metadata?.uid }, ...operations];
    const contentType = 'application/json-patch+json';
    await this.json(this.path(kind, metadata?.name), { method: 'PATCH', contentType, body, signal });
  }

  /** A strategic merge, which fails on any other object of the same name. */
  async merge(kind: Kind, { metadata }: Named, change: { metadata: object; spec?: object }): Promise<void> {
    const body = { ...change, metadata: { ...change.metadata, uid: metadata?.uid } };
    const contentType = 'application/strategic-merge-patch+json';
    await this.json(this.path(kind, metadata?.name), { method: 'PATCH', contentType, body });
  }

  /** Deletes this very object, if it is still there. */
  async delete(kind: Kind, { metadata }: Named): Promise<void> {
    const body = { propagationPolicy: 'Background', preconditions: { uid: metadata?.uid } };
    await this.json(this.path(kind, metadata?.name), { method: 'DELETE', body }).catch(
      tolerate('NotFound', 'Conflict'),
    );
  }

  /** Yields every object that exists and then each change, for a few minutes. It resumes nothing, so never expires. */
  async *watch<K extends Kind>(
    kind: K,
    labelSelector: string,
    signal: AbortSignal,
  ): AsyncGenerator<Objects[K]> {
    const query = { labelSelector, watch: 'true', timeoutSeconds: String(watchSeconds) };
    const deadlineMs = watchSeconds * 1000 + callDeadlineMs;
    const { body } = await this.#send(this.path(kind), { query, signal, deadlineMs });
    if (!body) return;

    // Not readline: once its lines are no longer read, an error of the stream would end the process.
    let rest = '';
    for await (const text of body.pipeThrough(new TextDecoderStream())) {
      const lines = `${rest}${text}`.split('\n');
      rest = lines.pop() ?? '';
      for (const { type, object } of lines.map((line) => JSON.parse(line))) {
        if (type === 'ERROR') throw new ApiError(object.code, object);
        yield object;
      }
    }
  }

  async close(): Promise<void> {
    const connections = this.#connections;
    this.#connections = undefined;
    await connections?.destroy();
  }

  async #send(path: string, call: Call): Promise<Response> {
    const deadline = Date.now() + (call.deadlineMs ?? callDeadlineMs);
    for (;;) {
      const response = await this.#sendOnce(path, call, deadline);
      if (response.ok) return response;

      const text = await response.text();
      const pauseMs = (Number(response.headers.get('retry-after')) || 1) * 1000;
      if (response.status === 429 && Date.now() + pauseMs < deadline) {
        await setTimeout(pauseMs, undefined, { signal: call.signal });
        continue;
      }
      // A client certificate that was renewed takes a new connection.
      if (response.status === 401) this.#reconnect();
      const isStatus = response.headers.get('content-type')?.includes('json');
      throw new ApiError(
        response.status,
        isStatus ? JSON.parse(text) : { message: text.trim() || undefined },
      );
    }
  }

  async #sendOnce(path: string, call: Call, deadline: number): Promise<Response> {
    const { method = 'GET', query, body, contentType = 'application/json', signal } = call;
    const url = `${this.#server}${path}${query ? `?${new URLSearchParams(query)}` : ''}`;
    const request = new RequestContext(url, method as HttpMethod);
    await this.#kubeconfig.applySecurityAuthentication(request);
    this.#connections ??= request.getDispatcher();
    const dispatcher = this.#connections;

    const timeout = AbortSignal.timeout(Math.max(deadline - Date.now(), 0));
    try {
      return await fetch(url, {
        method,
        headers: { ...request.getHeaders(), 'content-type': contentType, 'user-agent': 'restoreproof' },
        body: body && JSON.stringify(body),
        dispatcher: (dispatcher ?? getGlobalDispatcher()).compose(withoutHttp2),
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      });
    } catch (error) {
      signal?.throwIfAborted();
      // A connection that died in silence would swallow every later call too.
      if (dispatcher === this.#connections) this.#reconnect();
      const { message, cause } = error as Error;
      throw new Error(
        `Kubernetes at ${this.#server} did not answer: ${(cause as Error)?.message ?? message}`,
      );
    }
  }

  /** Calls in flight end on the old connections. */
  #reconnect(): void {
    this.#connections?.close().catch(() => {});
    this.#connections = undefined;
  }
}
