import type { V1Pod } from '@kubernetes/client-node';
import type { SourceListing } from '@restoreproof/workflows/api';
import type { Plan } from '@restoreproof/workflows/schemas';
import { planProbe } from './doctor/probe-workloads.ts';
import { answerOf, type Probes } from './doctor/probes.ts';
import type { Context } from './manifests.ts';
import type { Workloads } from './workloads.ts';

/** In the plan's own Pod, since only that has its Secret, volume and egress. */
export async function listInPod(
  plan: Plan,
  timeoutMs: number,
  { probes, workloads, context }: { probes: Probes; workloads: Workloads; context: Context },
): Promise<SourceListing> {
  await using cleanup = new AsyncDisposableStack();
  const limits = { deadline: Date.now() + timeoutMs, eachMs: timeoutMs };
  const whenListed = (pod: V1Pod) => answerOf<true>(pod, 'fetch') && pod;
  const pod = await probes.run(planProbe(plan, context, 'backups'), whenListed, { cleanup, limits });
  // Asked for the last line, Kubernetes gives only the last 16 KiB piece of a long one.
  const lines = (await workloads.log(pod, 'fetch')).trimEnd().split('\n');
  return JSON.parse(String(lines.at(-1)));
}
