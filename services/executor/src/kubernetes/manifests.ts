// The Job and the policy around a Pod, whether it runs an execution or a probe.
import type {
  V1Container,
  V1Job,
  V1NetworkPolicy,
  V1NetworkPolicyEgressRule,
  V1PodSpec,
} from '@kubernetes/client-node';
import { annotations, evidenceFinalizer, type Gate, labelsOf, nameOf, type Owner } from './names.ts';
import type { KubernetesSettings } from './settings.ts';

export interface Workload {
  id: string;
  labels?: Record<string, string>;
  podAnnotations?: Record<string, string>;
  pod: Pick<V1PodSpec, 'containers' | 'volumes' | 'serviceAccountName'>;
  egress: V1NetworkPolicyEgressRule[];
  ingress?: object[];
  /** When Kubernetes ends it, should both the workload and the executor fail to. */
  deadlineMs: number;
}

export interface Context {
  owner: Owner;
  settings: KubernetesSettings;
}

const podLabels = { 'sidecar.istio.io/inject': 'false' };

const podAnnotations = {
  'kubectl.kubernetes.io/default-container': 'restore',
  'linkerd.io/inject': 'disabled',
  // A restore that is moved starts again from nothing.
  'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
  'karpenter.sh/do-not-disrupt': 'true',
};

const coresOf = (cpu: string) => Number.parseFloat(cpu) / (cpu.endsWith('m') ? 1000 : 1);

/** Kubernetes refuses a limit below the request. */
function withCpuLimit(resources: V1Container['resources'], limit: string): V1Container['resources'] {
  const request = resources?.requests?.cpu ?? '0';
  return {
    ...resources,
    limits: { ...resources?.limits, cpu: coresOf(request) > coresOf(limit) ? request : limit },
  };
}

function restricted(container: V1Container, { imagePullPolicy, cpuLimit }: KubernetesSettings): V1Container {
  return {
    ...container,
    ...(cpuLimit !== undefined && { resources: withCpuLimit(container.resources, String(cpuLimit)) }),
    imagePullPolicy,
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  };
}

function podSpec(pod: Workload['pod'], settings: KubernetesSettings): V1PodSpec {
  const { userId, supplementalGroups } = settings;
  return {
    ...pod,
    containers: pod.containers.map((container) => restricted(container, settings)),
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 5,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      ...(userId !== 'platform' && { runAsUser: userId, runAsGroup: userId, fsGroup: userId }),
      supplementalGroups,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    nodeSelector: settings.nodeSelector,
    tolerations: settings.tolerations,
    affinity: settings.affinity,
    priorityClassName: settings.priorityClassName,
    runtimeClassName: settings.runtimeClassName,
    imagePullSecrets: settings.imagePullSecrets.map((name) => ({ name })),
  };
}

function labelsFor({ id, labels }: Workload, owner: Owner): Record<string, string> {
  return { 'app.kubernetes.io/managed-by': 'restoreproof', ...labels, ...labelsOf(owner, id) };
}

export function jobOf(workload: Workload, { owner, settings }: Context, createdAt: Date): V1Job {
  const labels = labelsFor(workload, owner);
  const created = { [annotations.createdAt]: createdAt.toISOString() };
  const finalizers = [evidenceFinalizer];

  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: nameOf(workload.id),
      labels,
      annotations: { ...created, [annotations.gate]: 'created' satisfies Gate },
      finalizers,
    },
    spec: {
      // Resumed only by its UID, so a create that timed out and lands later never runs.
      suspend: true,
      backoffLimit: 0,
      podReplacementPolicy: 'Failed',
      activeDeadlineSeconds: Math.ceil(workload.deadlineMs / 1000),
      template: {
        metadata: {
          labels: { ...podLabels, ...settings.podLabels, ...labels },
          annotations: {
            ...podAnnotations,
            ...workload.podAnnotations,
            ...settings.podAnnotations,
            ...created,
          },
          finalizers,
        },
        spec: podSpec(workload.pod, settings),
      },
    },
  };
}

export function policyOf(workload: Workload, { owner }: Context): V1NetworkPolicy {
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: nameOf(workload.id), labels: labelsFor(workload, owner) },
    spec: {
      podSelector: { matchLabels: labelsOf(owner, workload.id) },
      policyTypes: ['Ingress', 'Egress'],
      ingress: workload.ingress ?? [],
      egress: workload.egress,
    },
  };
}
