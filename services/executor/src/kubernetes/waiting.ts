// Why a workload has not started, in Kubernetes' own words. What holds back a Job, a claim or a mount shows only in events.
import type { V1Job, V1Pod } from '@kubernetes/client-node';
import { createdAtOf, gateOf, isUnschedulable, latestOf, waitingReason } from './pod-status.ts';
import type { Workloads } from './workloads.ts';

/** A healthy start has warnings too, such as a claim that is not bound yet. None counts before this. */
const ordinaryStartMs = 2000;

const isYoung = (object: V1Job | V1Pod) => Date.now() - createdAtOf(object) < ordinaryStartMs;

export async function whyJobHasNoPod(workloads: Workloads, job: V1Job): Promise<string | undefined> {
  if (isYoung(job)) return undefined;
  if (job.spec?.suspend && gateOf(job) === 'resumed')
    return 'Something in the cluster has suspended the Job.';
  return latestOf((await workloads.eventsAbout(job)).filter(({ type }) => type === 'Warning'));
}

export async function whyPodWaits(workloads: Workloads, id: string, pod: V1Pod): Promise<string | undefined> {
  const reason = waitingReason(pod);
  if (isYoung(pod)) return isUnschedulable(pod) ? undefined : reason;

  if (isUnschedulable(pod)) {
    const [claim] = await workloads.find('persistentvolumeclaims', id);
    const unbound = claim?.status?.phase === 'Pending' && latestOf(await workloads.eventsAbout(claim));
    // Without a claim, the Pod's events say why none was made, such as a quota.
    const unmade = !claim && latestOf((await workloads.eventsAbout(pod)).filter(isSetUpWarning));
    return [reason, unbound, unmade].filter(Boolean).join(' ') || undefined;
  }
  return reason ?? latestOf((await workloads.eventsAbout(pod)).filter(isSetUpWarning));
}

/** The Pod's own condition says whether scheduling still fails, and a warning about DNS holds no start back. */
const besideThePoint = ['FailedScheduling', 'MissingClusterDNS', 'DNSConfigForming'];

function isSetUpWarning({ type, reason = '' }: { type?: string; reason?: string }): boolean {
  return type === 'Warning' && !besideThePoint.includes(reason);
}
