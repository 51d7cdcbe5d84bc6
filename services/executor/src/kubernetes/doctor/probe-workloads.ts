import { randomId } from '@restoreproof/service-kit/ids';
import { longestDiagnosisMs } from '@restoreproof/workflows/api';
import type { Plan } from '@restoreproof/workflows/schemas';
import { resourcesFor } from '../admission.ts';
import { tcp } from '../egress.ts';
import { executionWorkload, ownContainer, scratchVolume } from '../execution-workload.ts';
import type { Context, Workload } from '../manifests.ts';
import { labelsOf } from '../names.ts';
import { probePorts, scratchFolder } from '../pod/layout.ts';
import type { ProbeName } from '../pod/probes.ts';

const deadlineMs = longestDiagnosisMs + 60_000;

const argsOf = (name: ProbeName, ...rest: string[]) => ['probe', name, ...rest];

function probeContainer(args: string[], { settings }: Context) {
  return ownContainer('probe', args, '128Mi', settings);
}

export function scratchProbe(context: Context): Workload {
  const id = randomId();
  const volumeMounts = [{ name: 'scratch', mountPath: scratchFolder }];
  const pod = {
    containers: [{ ...probeContainer(argsOf('scratch'), context), volumeMounts }],
    volumes: [scratchVolume(id, resourcesFor(undefined, context.settings).scratch, context)],
  };
  return { id, pod, egress: [], deadlineMs };
}

/** The listener takes both ports from the client, so only the client's egress policy can close one. */
export function networkProbes(context: Context): { listener: Workload; clientOf(address: string): Workload } {
  const [listenerId, clientId] = [randomId(), randomId()];
  const podsOf = (id: string) => [{ podSelector: { matchLabels: labelsOf(context.owner, id) } }];
  return {
    listener: {
      id: listenerId,
      pod: { containers: [probeContainer(argsOf('listen'), context)] },
      ingress: [{ from: podsOf(clientId), ports: tcp(Object.values(probePorts)) }],
      egress: [],
      deadlineMs,
    },
    clientOf: (address) => ({
      id: clientId,
      pod: { containers: [probeContainer(argsOf('connect', address), context)] },
      egress: [{ to: podsOf(listenerId), ports: tcp([probePorts.allowed]) }],
      deadlineMs,
    }),
  };
}

/** The plan's own Pod, with its images, Secret, volume and egress. It lists the source, and needs no scratch claim. */
export function planProbe(plan: Plan, context: Context, probe: 'source' | 'backups' = 'source'): Workload {
  const id = randomId();
  const { pod, egress } = executionWorkload({ executionId: id, checkId: id, attempt: 1, plan }, context);
  const probes: Record<string, string[]> = { fetch: argsOf(probe), restore: argsOf('image') };
  const containers = pod.containers.map((container) => ({
    ...container,
    args: probes[container.name] ?? container.args,
    resources: { ...container.resources, requests: { cpu: '10m', memory: '16Mi' } },
  }));
  const volumes = pod.volumes?.map((volume) =>
    volume.ephemeral ? { name: volume.name, emptyDir: {} } : volume,
  );
  return { id, pod: { ...pod, containers, volumes }, egress, deadlineMs };
}
