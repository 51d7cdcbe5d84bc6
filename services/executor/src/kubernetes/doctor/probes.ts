import { setTimeout } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { formatDuration } from '@restoreproof/workflows/units';
import type { Workload } from '../manifests.ts';
import { failedContainer, hasEnded, podLoss, podOf, stateOf } from '../pod-status.ts';
import { whyJobHasNoPod, whyPodWaits } from '../waiting.ts';
import type { Workloads } from '../workloads.ts';

const pauseMs = 300;

/** Waiting longer does not mend these. */
const hopeless =
  /^(ErrImage|ImagePullBackOff|InvalidImageName|CreateContainerConfigError|FailedCreate:)|" not found|no storage class is set/;

export interface TimeLimits {
  /** When the last probe is given up. */
  deadline: number;
  eachMs: number;
}

/** A probe gave no answer. Unless that is certain to last, the cluster may only be slow. */
export class ProbeFailed extends Error {
  readonly isCertain: boolean;

  constructor(message: string, isCertain: boolean) {
    super(message);
    this.isCertain = isCertain;
  }
}

/** The JSON that a probe's container left, once it has ended well. */
export function answerOf<Answer>(pod: V1Pod, container: string): Answer | undefined {
  const { exitCode, message } = stateOf(pod, container).terminated ?? {};
  return exitCode === 0 && message ? JSON.parse(message) : undefined;
}

/** Runs short-lived workloads that belong to no check. */
export class Probes {
  readonly #workloads: Workloads;
  readonly #running = new Set<string>();

  constructor(workloads: Workloads) {
    this.#workloads = workloads;
  }

  isRunning(id: string): boolean {
    return this.#running.has(id);
  }

  /** `read` is given the Pod until it has a result. Disposing of `cleanup` removes the workload. */
  async run<Result>(
    workload: Workload,
    read: (pod: V1Pod) => Result | undefined,
    { cleanup, limits }: { cleanup: AsyncDisposableStack; limits: TimeLimits },
  ): Promise<Result> {
    const { id } = workload;
    const startedAt = Date.now();
    this.#running.add(id);
    cleanup.defer(() => this.#remove(id));
    await this.#workloads.create(workload).catch((error: Error) => {
      throw new ProbeFailed(error.message, true);
    });

    for (;;) {
      await setTimeout(pauseMs);
      const pod = podOf(await this.#workloads.find('pods', id), undefined);
      const result = pod && read(pod);
      if (result !== undefined) return result;
      if (pod && (hasEnded(pod) || failedContainer(pod)))
        throw new ProbeFailed(podLoss(pod, undefined).message, true);

      const cause = await this.#whyWaiting(id, pod);
      if (cause && hopeless.test(cause)) throw new ProbeFailed(cause, true);
      if (Date.now() > Math.min(startedAt + limits.eachMs, limits.deadline)) {
        const waited = formatDuration(Date.now() - startedAt);
        throw new ProbeFailed(`A probe gave no answer in ${waited}${cause ? `: ${cause}` : '.'}`, false);
      }
    }
  }

  async #whyWaiting(id: string, pod: V1Pod | undefined): Promise<string | undefined> {
    if (pod) return whyPodWaits(this.#workloads, id, pod);
    const [job] = await this.#workloads.find('jobs', id);
    return job && whyJobHasNoPod(this.#workloads, job);
  }

  /** What is slow to go is left to the executor's sweep. */
  async #remove(id: string): Promise<void> {
    const deadline = Date.now() + 8000;
    try {
      while (!(await this.#workloads.remove(id)) && Date.now() < deadline) await setTimeout(pauseMs);
    } finally {
      this.#running.delete(id);
    }
  }
}
