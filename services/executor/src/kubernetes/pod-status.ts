// What Jobs, Pods and events say. A Pod is judged by its named containers: they show their end seconds before the Job
// does, and a sidecar that someone injected can keep the Pod alive for ever.
import type { CoreV1Event, V1ContainerState, V1ContainerStatus, V1Job, V1Pod } from '@kubernetes/client-node';
import type { Handle, Reason } from '@restoreproof/workflows/schemas';
import { annotations, type Gate } from './names.ts';

const ownContainers = /^(install|fetch|restore|command-\d+|probe)$/;

/** What a healthy start shows too. */
const ordinaryWaits = ['PodInitializing', 'ContainerCreating'];

function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return status?.containerStatuses?.filter(({ name }) => ownContainers.test(name)) ?? [];
}

export function stateOf(pod: V1Pod, container: string): V1ContainerState {
  return containersOf(pod).find(({ name }) => name === container)?.state ?? {};
}

function sentence(reason: string | undefined, message: string | undefined): string {
  return [reason, message?.trim()].filter(Boolean).join(': ');
}

export function gateOf({ metadata }: V1Job): Gate | undefined {
  return metadata?.annotations?.[annotations.gate] as Gate | undefined;
}

export function createdAtOf({ metadata }: V1Job | V1Pod): number {
  return new Date(
    metadata?.annotations?.[annotations.createdAt] ?? metadata?.creationTimestamp ?? 0,
  ).getTime();
}

export function handleOf({ metadata }: V1Pod): Handle {
  return { job: metadata?.labels?.['batch.kubernetes.io/controller-uid'] ?? '', pod: metadata?.uid ?? '' };
}

/** A Job can have two Pods, even with no retries. Evidence is taken from the recorded one, or else the first. */
export function podOf(pods: V1Pod[], handle: Handle | undefined): V1Pod | undefined {
  if (handle) return pods.find(({ metadata }) => metadata?.uid === handle.pod);
  const order = ({ metadata }: V1Pod) => `${metadata?.creationTimestamp} ${metadata?.name}`;
  return pods.toSorted((one, other) => order(one).localeCompare(order(other)))[0];
}

function conditionOf({ status }: V1Job, ...types: string[]) {
  return status?.conditions?.find(({ type, status }) => types.includes(type) && status === 'True');
}

/** Whether the Job's controller, which works from a cache, has seen that it is to create nothing more. */
export function createsNoMorePods(job: V1Job): boolean {
  return Boolean(job.metadata?.deletionTimestamp ?? conditionOf(job, 'Suspended', 'Complete', 'Failed'));
}

export function hasStarted(pod: V1Pod): boolean {
  const commands = containersOf(pod)
    .map(({ name }) => name)
    .filter((name) => name.startsWith('command-'));
  return ['fetch', 'restore', ...commands].every(
    (name) => stateOf(pod, name).running ?? stateOf(pod, name).terminated,
  );
}

export function hasEnded(pod: V1Pod): boolean {
  return (
    ['Succeeded', 'Failed'].includes(pod.status?.phase ?? '') ||
    ['fetch', 'restore'].every((name) => stateOf(pod, name).terminated) ||
    // The last step of a deletion: by the kubelet once all has stopped, or by force when the node is gone.
    pod.metadata?.deletionGracePeriodSeconds === 0
  );
}

/** The container that failed. Without it, the others can never finish. */
export function failedContainer(pod: V1Pod): string | undefined {
  return containersOf(pod).find(({ state }) => state?.terminated?.exitCode)?.name;
}

export function isUnschedulable({ status }: V1Pod): boolean {
  return (
    status?.conditions?.some(({ type, status }) => type === 'PodScheduled' && status === 'False') ?? false
  );
}

/** What the Pod itself says of why it has not started. */
export function waitingReason(pod: V1Pod): string | undefined {
  const waiting = containersOf(pod)
    .map(({ state }) => state?.waiting)
    .find((wait) => wait?.reason && !ordinaryWaits.includes(wait.reason));
  const cause = waiting ?? pod.status?.conditions?.find(({ reason }) => reason === 'Unschedulable');
  return cause && sentence(cause.reason, cause.message);
}

export function latestOf(events: CoreV1Event[]): string | undefined {
  const seenAt = (event: CoreV1Event) =>
    new Date(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? 0).getTime();
  const latest = events.toSorted((one, other) => seenAt(one) - seenAt(other)).at(-1);
  return latest && sentence(latest.reason, latest.message);
}

/** The kernel may kill only the database, which the verifier then sees as a restore that failed. */
export function outOfMemory(pod: V1Pod): Reason | undefined {
  const killed = containersOf(pod).find(({ state }) => state?.terminated?.reason === 'OOMKilled');
  if (!killed) return undefined;
  const limit = pod.spec?.containers.find(({ name }) => name === killed.name)?.resources?.limits?.memory;
  return {
    code: 'out_of_memory',
    message: `The ${killed.name} container was killed for using more than its ${limit ?? 'share'} of memory.`,
    remedy: "Raise the plan's resources.memory.",
  };
}

/** Why the Job has no Pod and will get none. */
export function jobLoss(job: V1Job): Reason | undefined {
  const ended = conditionOf(job, 'Failed', 'FailureTarget', 'Complete');
  if (!ended && !job.metadata?.deletionTimestamp && gateOf(job) !== 'stopped') return undefined;
  return {
    code: 'workload_lost',
    message: ended
      ? `The Job ended, and its Pod is gone. ${sentence(ended.reason, ended.message)}`
      : 'The Job was stopped or deleted before it had a Pod.',
    remedy: 'Find out what removed it from the job namespace, and run the plan again.',
  };
}

function disruptionOf({ metadata, status }: V1Pod): string | undefined {
  const cause = status?.reason
    ? status
    : status?.conditions?.find(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  if (cause) return `Kubernetes ended the Pod. ${sentence(cause.reason, cause.message)}`;
  return metadata?.deletionTimestamp ? 'The Pod was deleted before it gave evidence.' : undefined;
}

/** Why a Pod ended without evidence. */
export function podLoss(pod: V1Pod, job: V1Job | undefined): Reason {
  const killed = outOfMemory(pod);
  if (killed) return killed;

  if (job && conditionOf(job, 'Failed', 'FailureTarget')?.reason === 'DeadlineExceeded') {
    return {
      code: 'timeout',
      message: "Kubernetes ended the Job at its deadline: the verifier had not ended at the plan's timeout.",
      remedy: "Look at the node for a hung volume, or raise the plan's timeout.",
    };
  }

  const disruption = disruptionOf(pod);
  if (disruption) {
    const remedy = 'Run the plan again. If it keeps happening, give the worker nodes that are not reclaimed.';
    return { code: 'workload_lost', message: disruption, remedy };
  }

  // The kubelet goes on without `install`, and `restore` then finds no program to run.
  const notInstalled = stateOf(pod, 'install').waiting && waitingReason(pod);
  if (notInstalled) {
    return {
      code: 'start_failed',
      message: `The install container did not start. ${notInstalled}`,
      remedy: "See that the cluster can pull the worker's kubernetes.image.",
    };
  }

  const name = failedContainer(pod) ?? 'restore';
  const { exitCode, reason, message } = stateOf(pod, name).terminated ?? {};
  // Any other message was written inside the container, where it could have been made of the backup's contents.
  const detail = reason === 'StartError' ? ` ${sentence(reason, message)}` : '';
  return {
    code:
      reason === 'StartError' || name === 'install' || !hasStarted(pod) ? 'start_failed' : 'workload_lost',
    message: `The ${name} container ended with exit code ${exitCode} and left no evidence.${detail}`,
    remedy:
      "See that kubernetes.image is of the executor's version, and that both images fit the node's architecture.",
  };
}
