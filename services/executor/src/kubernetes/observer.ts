import type { V1Pod } from '@kubernetes/client-node';
import { evidenceFrom, holdIn, progressIn } from '@restoreproof/verifier/report-format';
import type { Assignment, Evidence, Handle, Keep } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import type { WorkloadStatus } from '../runtime.ts';
import { podProgram } from './pod/layout.ts';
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
  readonly #withClosedNetwork = new Set<string>();

  constructor(workloads: Workloads) {
    this.#workloads = workloads;
  }

  async observe({ executionId: id, handle, plan }: Assignment): Promise<WorkloadStatus> {
    const pod = podOf(await this.#workloads.find('pods', id), handle);
    if (!pod) return this.#withoutPod(id, handle);

    const evidence = await this.#evidenceIn(id, pod);
    if (plan.each && evidence?.verdict === 'passed' && !evidence.members)
      return { state: 'lost', reason: listingLost };
    if (evidence && (evidence.verdict === 'passed' || !outOfMemory(pod))) {
      return { state: 'finished', handle: handleOf(pod), evidence };
    }
    if (hasEnded(pod) || failedContainer(pod)) {
      const [job] = await this.#workloads.find('jobs', id);
      return { state: 'lost', reason: podLoss(pod, job) };
    }
    if (hasStarted(pod)) {
      if (plan.keep || plan.assert.some(({ command }) => command)) await this.#closeNetwork(id, pod);
      const tail = await this.#tailOf(pod);
      const held = plan.keep && (await this.#heldIn(pod, tail, plan.keep));
      return held ?? { state: 'running', handle: handleOf(pod), progress: progressIn(tail) };
    }
    return {
      state: 'pending',
      waitingFor: await whyPodWaits(this.#workloads, id, pod),
    };
  }

  async isHolding({ executionId, handle }: Assignment): Promise<boolean> {
    const pod = podOf(await this.#workloads.find('pods', executionId), handle);
    return pod !== undefined && !hasEnded(pod);
  }

  forget(id: string): void {
    this.#withClosedNetwork.delete(id);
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

  /** The user's commands and shells are to have no network, and once the backup is fetched nothing else needs one. */
  async #closeNetwork(id: string, pod: V1Pod): Promise<void> {
    if (this.#withClosedNetwork.has(id) || !stateOf(pod, 'fetch').terminated) return;
    await this.#workloads.closeNetwork(id, pod);
    this.#withClosedNetwork.add(id);
  }

  /** A container that still runs has no termination message, so a hold puts that summary at the end of its log. */
  async #heldIn(pod: V1Pod, tail: string, keep: Keep): Promise<WorkloadStatus | undefined> {
    const announced = holdIn(tail);
    const evidence = announced && evidenceFrom(announced.summary, await this.#workloads.log(pod, 'restore'));
    if (!evidence || (evidence.verdict !== 'passed' && outOfMemory(pod))) return undefined;

    const { namespace = '', name = '' } = pod.metadata ?? {};
    const entrance = {
      runtime: 'kubernetes' as const,
      namespace,
      pod: name,
      container: 'restore',
      command: [...podProgram, 'enter'],
    };
    const remainingMs = Math.min(Math.max(0, announced.until - Date.now()), durationMs(keep.for));
    return { state: 'finished', handle: handleOf(pod), evidence, hold: { remainingMs, entrance } };
  }

  /** A log that cannot be read holds nothing up: progress is a courtesy, and the evidence also comes at the exit. */
  #tailOf(pod: V1Pod): Promise<string> {
    const container = stateOf(pod, 'fetch').terminated ? 'restore' : 'fetch';
    return this.#workloads.log(pod, container, 5).catch(() => '');
  }
}

const podVanished = {
  code: 'workload_lost',
  message: 'The Pod was removed, finalizer and all, before its evidence was stored.',
  remedy: 'Find out what removed it from the job namespace, and run the plan again.',
};

const listingLost = {
  code: 'workload_lost',
  message: "The fleet's members were listed, and the Pod's log, which held the list, was gone or incomplete.",
  remedy: "See that the executor may read Pods' logs, and run the plan again.",
};
