import { hostname } from 'node:os';
import type { V1NetworkPolicy, V1Pod } from '@kubernetes/client-node';
import { formatDuration } from '@restoreproof/workflows/units';
import type { RuntimeStatus } from '../runtime.ts';
import { type Api, tolerate } from './api.ts';
import { annotations } from './names.ts';
import { floorPolicyName } from './prerequisites.ts';

/** A restart of the API server is over sooner. */
const staleAfterMs = 45_000;

function closesNamespace({ spec }: V1NetworkPolicy): boolean {
  const { podSelector = {}, policyTypes = [], ingress = [], egress = [] } = spec ?? {};
  return (
    Object.keys(podSelector).length === 0 && policyTypes.length === 2 && ingress.length + egress.length === 0
  );
}

/** What was last read of the cluster itself. */
export class ClusterView {
  readonly #api: Api;
  readonly #namespace: string;
  #readAt: number | undefined;
  #failure = 'It has not been asked yet.';
  #version: string | undefined;
  #imageDigest: string | undefined;
  #floor: V1NetworkPolicy | undefined;

  constructor(api: Api, namespace: string) {
    this.#api = api;
    this.#namespace = namespace;
  }

  async refresh(): Promise<void> {
    try {
      this.#version = (await this.#api.json<{ gitVersion: string }>('/version')).gitVersion;
      const floor = this.#api.json<V1NetworkPolicy>(this.#api.path('networkpolicies', floorPolicyName));
      this.#floor = await floor.catch(tolerate('NotFound'));
      this.#readAt = Date.now();
    } catch (error) {
      this.#failure = (error as Error).message;
      throw error;
    }
    this.#imageDigest ??= await this.#readImageDigest();
  }

  status(): RuntimeStatus {
    return { version: this.#version, imageDigest: this.#imageDigest, blocked: this.#blocked() };
  }

  /** Undefined until a probe has told. */
  get policiesAreEnforced(): boolean | undefined {
    const found = this.#floor?.metadata?.annotations?.[annotations.enforced];
    return found === undefined ? undefined : found === 'true';
  }

  async rememberEnforcement(enforced: boolean): Promise<void> {
    const metadata = { annotations: { [annotations.enforced]: String(enforced) } };
    if (this.#floor) await this.#api.merge('networkpolicies', this.#floor, { metadata });
    await this.refresh();
  }

  /** Undefined where the executor does not run in a Pod. */
  get ownPodPath(): string | undefined {
    const namespace = this.#api.ownNamespace;
    return namespace && this.#api.path('pods', hostname(), namespace);
  }

  #blocked(): string | undefined {
    const namespace = this.#namespace;
    if (this.#api.ownNamespace === namespace) {
      return `The job namespace ${namespace} is the executor's own, where a plan could name its Secrets. Set kubernetes.namespace to another.`;
    }
    if (this.#readAt === undefined) return `Kubernetes cannot be read. ${this.#failure}`;
    if (Date.now() - this.#readAt > staleAfterMs) {
      return `Kubernetes has not been read for over ${formatDuration(staleAfterMs)}. ${this.#failure}`;
    }
    if (!this.#floor || !closesNamespace(this.#floor)) {
      return `The namespace ${namespace} has no NetworkPolicy ${floorPolicyName} that denies all traffic. The worker's chart creates it.`;
    }
    return undefined;
  }

  async #readImageDigest(): Promise<string | undefined> {
    const path = this.ownPodPath;
    const pod = path ? await this.#api.json<V1Pod>(path).catch(tolerate('Forbidden', 'NotFound')) : undefined;
    const status = pod?.status?.containerStatuses?.find(({ name }) => name === 'executor');
    return /sha256:\w+/.exec(status?.imageID ?? '')?.[0];
  }
}
