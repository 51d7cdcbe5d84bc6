import type { Diagnosis, Finding } from '@restoreproof/workflows/api';
import type { Plan } from '@restoreproof/workflows/schemas';
import { StartRefused } from '../../runtime.ts';
import type { Api } from '../api.ts';
import type { ClusterView } from '../cluster-view.ts';
import type { Context } from '../manifests.ts';
import type { Enforcement } from '../pod/network-probe.ts';
import type { SourceReading } from '../pod/source-probe.ts';
import { stateOf } from '../pod-status.ts';
import { jobNamespaceRules } from '../prerequisites.ts';
import { missingPermissions } from './permissions.ts';
import { networkProbes, planProbe, scratchProbe } from './probe-workloads.ts';
import { answerOf, ProbeFailed, type Probes, type TimeLimits } from './probes.ts';

interface Parts {
  api: Api;
  view: ClusterView;
  probes: Probes;
  context: Context;
}

type Probing = Parts & { limits: TimeLimits };

/** For removing the probes, and answering. */
const windUpMs = 25_000;

const ifSlow = 'If the cluster is only slow, give it longer with "restoreproof doctor --timeout 4m".';

const plansAtOnce = 4;

const isBroken = ({ status }: Finding) => status === 'broken';

function failure(link: string, error: unknown, remedy: string): Finding {
  if (!(error instanceof ProbeFailed)) throw error;
  const message = error.message.slice(0, 4000);
  if (error.isCertain) return { link, status: 'broken', message, remedy };
  return { link, status: 'warning', message, remedy: `${ifSlow} ${remedy}` };
}

async function checkPermissions({ api, context }: Parts): Promise<Finding> {
  const link = 'permissions';
  const { namespace } = context.settings;
  const missing = await missingPermissions(api, namespace, jobNamespaceRules);
  if (missing.length === 0)
    return { link, status: 'ok', message: `It may do all that it needs in ${namespace}.` };
  return {
    link,
    status: 'broken',
    message: `In ${namespace} it may not: ${missing.join(', ')}.`,
    remedy: "Upgrade the worker's chart, which holds the Role, or grant these to its service account.",
  };
}

async function checkNamespace({ view }: Parts): Promise<Finding> {
  await view.refresh();
  const link = 'job namespace';
  const { blocked, version } = view.status();
  if (!blocked) return { link, status: 'ok', message: `It has its floor policy, on Kubernetes ${version}.` };
  return { link, status: 'broken', message: blocked, remedy: "Install or upgrade the worker's chart." };
}

async function checkScratch({ probes, context, limits }: Probing): Promise<Finding> {
  const link = 'StorageClass';
  const name = context.settings.storageClass ?? 'The default class';
  await using cleanup = new AsyncDisposableStack();
  try {
    const read = (pod: object) => answerOf<{ problem?: string }>(pod, 'probe');
    const { problem } = await probes.run(scratchProbe(context), read, { cleanup, limits });
    if (problem) throw new ProbeFailed(`A scratch volume cannot be written: ${problem}`, true);
    return { link, status: 'ok', message: `${name} gave a scratch volume that can be written.` };
  } catch (error) {
    return failure(
      link,
      error,
      'Set kubernetes.storageClass to a class that makes volumes and honours fsGroup.',
    );
  }
}

const enforcementFindings: Record<Enforcement, Omit<Finding, 'link'>> = {
  enforced: {
    status: 'ok',
    message: 'A Pod reached the port that its policy opens, and not the one beside it.',
  },
  ignored: {
    status: 'warning',
    message: 'They are not enforced: a Pod reached a port that its policy closes. So could a hostile backup.',
    remedy:
      'Turn on NetworkPolicies in your network plugin, or use one that has them, such as Calico or Cilium.',
  },
  unreachable: {
    status: 'warning',
    message: 'It is not known whether they are enforced: one probe could not reach the other at all.',
    remedy: 'Look for a cluster-wide policy that forbids traffic between Pods of the job namespace.',
  },
};

/** Its listener is the plainest Pod that there is, so it also shows whether Pods start at all. */
async function checkPodsAndPolicies({ probes, view, context, limits }: Probing): Promise<Finding[]> {
  const { listener, clientOf } = networkProbes(context);
  await using cleanup = new AsyncDisposableStack();
  const options = { cleanup, limits };
  try {
    const address = await probes.run(
      listener,
      (pod) => stateOf(pod, 'probe').running && pod.status?.podIP,
      options,
    );
    const found = await probes.run(clientOf(address), (pod) => answerOf<Enforcement>(pod, 'probe'), options);
    if (found !== 'unreachable') await view.rememberEnforcement(found === 'enforced');
    return [
      { link: 'Pods', status: 'ok', message: `${context.settings.image} starts.` },
      { link: 'NetworkPolicies', ...enforcementFindings[found] },
    ];
  } catch (error) {
    const remedy =
      "Check the worker's image, pull Secrets, node selector and tolerations, and the namespace's quota.";
    return [failure('Pods', error, remedy)];
  }
}

/** A cause comes in the container's state or, a moment earlier and in other words, in an event. */
export function planFailure({ name, source }: Plan, error: unknown): Finding {
  if (error instanceof StartRefused) {
    return { link: `plan ${name}`, status: 'broken', message: error.message, remedy: error.reason.remedy };
  }
  const { message } = error as Error;
  if (/secret "[^"]+" not found/.test(message)) {
    return failure(`Secret of ${name}`, error, `Create the Secret ${source.secret} in the job namespace.`);
  }
  if (/^\w*Image|^Failed: .*(pull image|ImagePull)|^The restore container/.test(message)) {
    return failure(
      `image of ${name}`,
      error,
      "Check the plan's image or engineVersion, and the pull Secrets.",
    );
  }
  return failure(`source of ${name}`, error, "Check the source's volume, or the worker's egress settings.");
}

async function checkPlan(plan: Plan, { probes, context, limits }: Probing): Promise<Finding> {
  const link = `source of ${plan.name}`;
  await using cleanup = new AsyncDisposableStack();
  try {
    const workload = planProbe(plan, context);
    if (Date.now() > limits.deadline) {
      return {
        link,
        status: 'warning',
        message: 'There was no time left to probe it.',
        remedy: `Run "restoreproof doctor --plan ${plan.name}".`,
      };
    }
    const read = (pod: object) => answerOf<true>(pod, 'restore') && answerOf<SourceReading>(pod, 'fetch');
    const reading = await probes.run(workload, read, { cleanup, limits });
    if ('backups' in reading) {
      return { link, status: 'ok', message: `Its Pod starts, and finds backups: ${reading.backups}.` };
    }
    const { code, message, remedy } = reading.problem;
    // An empty source is the backup job's fault, which a check would rightly report.
    return { link, status: code === 'no_backup' ? 'warning' : 'broken', message, remedy };
  } catch (error) {
    return planFailure(plan, error);
  }
}

async function checkPlans(plans: Plan[], probing: Probing): Promise<Finding[]> {
  const findings: Finding[] = [];
  const queue = plans.entries();
  const work = async () => {
    for (const [index, plan] of queue) findings[index] = await checkPlan(plan, probing);
  };
  await Promise.all(Array.from({ length: plansAtOnce }, work));
  return findings;
}

/** Walks from the API server to each plan's source, and stops after a step that found a broken link. */
export async function diagnose(plans: Plan[], timeoutMs: number, parts: Parts): Promise<Diagnosis> {
  const probingMs = timeoutMs - windUpMs;
  // A probe that hangs leaves half of the time to those after it.
  const probing = { ...parts, limits: { deadline: Date.now() + probingMs, eachMs: probingMs / 2 } };
  const steps = [
    () => checkPermissions(parts),
    () => checkNamespace(parts),
    async () => (await Promise.all([checkPodsAndPolicies(probing), checkScratch(probing)])).flat(),
    () => checkPlans(plans, probing),
  ];

  const findings: Finding[] = [];
  try {
    for (const step of steps) {
      findings.push(...[await step()].flat());
      if (findings.some(isBroken)) break;
    }
  } catch (error) {
    const remedy = "Check the API server, and the executor's way to it.";
    findings.push({ link: 'Kubernetes', status: 'broken', message: (error as Error).message, remedy });
  }
  return findings;
}
