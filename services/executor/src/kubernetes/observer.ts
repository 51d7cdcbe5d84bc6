import type { V1Pod } from '@kubernetes/client-node';
import { evidenceFrom, progressIn } from '@restoreproof/verifier/report-format';
import type { Evidence, Handle, Progress } from '@restoreproof/workflows/schemas';
import type { WorkloadStatus } from '../runtime.ts';
import {
  failedContainer,
  handleOf,
  hasEnded,
  hasStarted,
  jobLoss,
  outOfMemory,
  podLoss,
  podOf,
  stateOf,
} from './pod-status.ts';
import { whyJobHasNoPod, whyPodWaits } from './waiting.ts';
import type { Workloads } from './workloads.ts';

/** How long a log that cannot be read is waited for, before the verdict stands without it. */
const logPatienceMs = 30_000;

/** Reads how a workload stands, live. */
export class Observer {
  readonly #workloads: Workloads;
  readonly #logFailingSince = new Map<string, number>();

  constructor(workloads: Workloads) {
    this.#workloads = workloads;
  }

  async observe(id: string, handle: Handle | undefined): Promise<WorkloadStatus> {
    const pod = podOf(await this.#workloads.find('pods', id), handle);
    if (!pod) return this.#withoutPod(id, handle);

    const evidence = await this.#evidenceIn(id, pod);
    if (evidence && (evidence.verdict === 'passed' || !outOfMemory(pod))) {
      return { state: 'finished', handle: handleOf(pod), evidence };
    }
    if (hasEnded(pod) || failedContainer(pod)) {
      const [job] = await this.#workloads.find('jobs', id);
      return { state: 'lost', reason: podLoss(pod, job) };
    }
    if (hasStarted(pod))
      return { state: 'running', handle: handleOf(pod), progress: await this.#progressIn(pod) };
    return {
      state: 'pending',
      waitingFor: await whyPodWaits(this.#workloads, id, pod),
    };
  }

  forget(id: string): void {
    this.#logFailingSince.delete(id);
  }

  async #withoutPod(id: string, handle: Handle | undefined): Promise<WorkloadStatus> {
    const [job] = await this.#workloads.find('jobs', id);
    if (!job || (handle && job.metadata?.uid !== handle.job)) return { state: 'absent' };
    if (handle) return { state: 'lost', reason: podVanished };

    const reason = jobLoss(job);
    if (reason) return { state: 'lost', reason };
    return {
      state: 'pending',
      waitingFor: await whyJobHasNoPod(this.#workloads, job),
    };
  }

  async #evidenceIn(id: string, pod: V1Pod): Promise<Evidence | undefined> {
    const summary = stateOf(pod, 'restore').terminated?.message;
    if (!summary) return undefined;

    const log = await this.#workloads.log(pod, 'restore').catch((error: unknown) => {
      const since = this.#logFailingSince.get(id) ?? Date.now();
      this.#logFailingSince.set(id, since);
      if (!pod.metadata?.deletionTimestamp && Date.now() - since < logPatienceMs) throw error;
      return undefined;
    });
    return evidenceFrom(summary, log);
  }

  /** Progress is a courtesy: a log that cannot be read holds nothing up. */
  #progressIn(pod: V1Pod): Promise<Progress | undefined> {
    const container = stateOf(pod, 'fetch').terminated ? 'restore' : 'fetch';
    return this.#workloads.log(pod, container, 5).then(progressIn, () => undefined);
  }
}

const podVanished = {
  code: 'workload_lost',
  message: 'The Pod was removed, finalizer and all, before its evidence was stored.',
  remedy: 'Find out what removed it from the job namespace, and run the plan again.',
};
