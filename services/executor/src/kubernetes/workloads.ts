import type { CoreV1Event, V1Job, V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import { refuse } from '../admission.ts';
import { type Api, ApiError, type Kind, type Objects, tolerate } from './api.ts';
import { type Context, jobOf, policyOf, type Workload } from './manifests.ts';
import { annotations, evidenceFinalizer, type Gate, labels, selectorOf } from './names.ts';
import { createsNoMorePods, gateOf, hasEnded } from './pod-status.ts';

const workloadKinds = ['jobs', 'pods', 'persistentvolumeclaims', 'networkpolicies'] as const;

/** More than a node keeps of one container's log by default. */
const maxLogBytes = 16 * 1024 * 1024;

const gatePath = `/metadata/annotations/${annotations.gate.replace('/', '~1')}`;

function refuseIfInvalid(error: unknown): never {
  if (!(error instanceof ApiError && error.reason === 'Invalid')) throw error;
  refuse(
    `Kubernetes refused the workload: ${error.message}`,
    "Correct the plan or the worker's configuration.",
  );
}

/** One worker's objects in the job namespace. Every read is live, and every write names its object's UID. */
export class Workloads {
  readonly #api: Api;
  readonly #context: Context;

  constructor(api: Api, context: Context) {
    this.#api = api;
    this.#context = context;
  }

  find<K extends Kind>(kind: K, id?: string): Promise<Objects[K][]> {
    return this.#api.list(kind, { labelSelector: selectorOf(this.#context.owner, id) });
  }

  async ids(): Promise<string[]> {
    const objects = await Promise.all(workloadKinds.map((kind) => this.find(kind)));
    return [...new Set(objects.flat().flatMap(({ metadata }) => metadata?.labels?.[labels.execution] ?? []))];
  }

  log(pod: V1Pod, container: string, tailLines?: number): Promise<string> {
    const query = {
      container,
      limitBytes: String(maxLogBytes),
      ...(tailLines && { tailLines: String(tailLines) }),
    };
    return this.#api.text(`${this.#api.path('pods', pod.metadata?.name)}/log`, { query });
  }

  /** Events are matched by UID, so one about an earlier object of the same name says nothing. */
  eventsAbout({ metadata }: { metadata?: V1ObjectMeta }): Promise<CoreV1Event[]> {
    return this.#api.list('events', { fieldSelector: `involvedObject.uid=${metadata?.uid}` });
  }

  async create(workload: Workload, signal?: AbortSignal): Promise<void> {
    const create = <K extends Kind>(kind: K, object: Objects[K]) =>
      this.#api.create(kind, object, signal).catch(tolerate('AlreadyExists')).catch(refuseIfInvalid);

    await create('networkpolicies', policyOf(workload, this.#context));
    const created = await create('jobs', jobOf(workload, this.#context, new Date()));
    const job = created ?? (await this.find('jobs', workload.id))[0];
    if (!job) throw new Error("A Job of this name exists, and is not this worker's.");
    if (gateOf(job) !== 'created') return;

    const resume = [
      { op: 'test', path: gatePath, value: 'created' satisfies Gate },
      { op: 'replace', path: gatePath, value: 'resumed' satisfies Gate },
      { op: 'replace', path: '/spec/suspend', value: false },
    ];
    await this.#api.patch('jobs', job, resume, signal);
  }

  /** Leaves the Pod to the floor policy, and then tells its containers. */
  async closeNetwork(id: string, pod: V1Pod): Promise<void> {
    for (const policy of await this.find('networkpolicies', id))
      await this.#delete('networkpolicies', policy);
    const metadata = { annotations: { [annotations.networkClosed]: 'true' } };
    await this.#api.merge('pods', pod, { metadata }).catch(tolerate('NotFound'));
  }

  async stop(id: string): Promise<boolean> {
    // The Job is read first: once it creates no more Pods, the later list of them is complete.
    const [job] = await this.find('jobs', id);
    const pods = await this.find('pods', id);
    const live = pods.filter((pod) => !hasEnded(pod));
    // Suspending the Job would delete a Pod that has just ended, and with it the log that holds the evidence.
    if (pods.length > 0 && live.length === 0) return true;

    if (job && gateOf(job) !== 'stopped') await this.#closeGate(job);
    // A Job that is being deleted leaves its Pod running.
    for (const pod of live) await this.#delete('pods', pod);
    return live.length === 0 && (!job || (gateOf(job) === 'stopped' && createsNoMorePods(job)));
  }

  async remove(id: string): Promise<boolean> {
    const jobs = await this.find('jobs', id);
    for (const job of jobs) await this.#release('jobs', job);
    const pods = await this.find('pods', id);
    for (const pod of pods) await this.#release('pods', pod);
    if (jobs.length + pods.length > 0) return false;

    // The policy goes last, since it may be all that closes a Pod's network.
    const claims = await this.find('persistentvolumeclaims', id);
    for (const claim of claims) await this.#delete('persistentvolumeclaims', claim);
    if (claims.length > 0) return false;

    const [policy] = await this.find('networkpolicies', id);
    if (!policy) return true;
    await this.#delete('networkpolicies', policy);
    return (await this.find('networkpolicies', id)).length === 0;
  }

  async #closeGate(job: V1Job): Promise<void> {
    const metadata = { annotations: { [annotations.gate]: 'stopped' satisfies Gate } };
    await this.#api.merge('jobs', job, { metadata, spec: { suspend: true } }).catch(tolerate('NotFound'));
  }

  async #delete(kind: Kind, object: { metadata?: V1ObjectMeta }): Promise<void> {
    if (!object.metadata?.deletionTimestamp) await this.#api.delete(kind, object);
  }

  async #release(kind: 'jobs' | 'pods', object: { metadata?: V1ObjectMeta }): Promise<void> {
    if (object.metadata?.finalizers?.includes(evidenceFinalizer)) {
      const metadata = { '$deleteFromPrimitiveList/finalizers': [evidenceFinalizer] };
      await this.#api.merge(kind, object, { metadata }).catch(tolerate('NotFound'));
    }
    await this.#delete(kind, object);
  }
}
