import type { V1APIGroupList, V1Pod } from '@kubernetes/client-node';
import type { Description } from '@restoreproof/workflows/api';
import type { Api } from '../api.ts';
import type { ClusterView } from '../cluster-view.ts';
import type { KubernetesSettings } from '../settings.ts';
import type { Workloads } from '../workloads.ts';

/** A namespaced Role cannot look at nodes or at kube-system. But anyone may list the API groups. */
const pluginsByGroup: Record<string, string> = {
  'acn.azure.com': 'Azure CNI',
  'cilium.io': 'Cilium',
  'crd.antrea.io': 'Antrea',
  'crd.k8s.amazonaws.com': 'Amazon VPC CNI',
  'crd.projectcalico.org': 'Calico',
  'k8s.ovn.org': 'OVN-Kubernetes',
  'kubeovn.io': 'Kube-OVN',
};

function networkPluginIn({ groups }: V1APIGroupList): string {
  const plugins = groups.flatMap(({ name }) => pluginsByGroup[name] ?? []);
  return plugins.join(', ') || 'unknown: it registers no API group that is recognised';
}

/** A source's URL and a proxy's can hold a password, and both are in the containers' variables. */
function withoutValues(document: unknown): unknown {
  const replacer = (key: string, value: unknown) => {
    if (key === 'managedFields') return undefined;
    if (key === 'env' && Array.isArray(value)) return value.map(({ name }) => ({ name }));
    return key === 'proxy' && typeof value === 'string' ? new URL(value).origin : value;
  };
  return JSON.parse(JSON.stringify(document, replacer));
}

export async function describe(
  api: Api,
  view: ClusterView,
  workloads: Workloads,
  settings: KubernetesSettings,
): Promise<Description> {
  const { ownPodPath, policiesAreEnforced = 'unknown' } = view;
  const previous = { container: 'executor', previous: 'true', tailLines: '500', limitBytes: '1000000' };

  const documents: Record<string, Promise<unknown>> = {
    status: Promise.resolve({ ...view.status(), policiesAreEnforced, settings }),
    version: api.json('/version'),
    'network-plugin': api.json<V1APIGroupList>('/apis').then(networkPluginIn),
    jobs: workloads.find('jobs'),
    pods: workloads.find('pods'),
    claims: workloads.find('persistentvolumeclaims'),
    // All of them: any policy in the namespace can open a Pod.
    policies: api.list('networkpolicies', { limit: '200' }),
    warnings: api.list('events', { fieldSelector: 'type=Warning', limit: '200' }),
    ...(ownPodPath && {
      'executor-pod': api.json<V1Pod>(ownPodPath).then(({ status }) => status),
      'previous-log': api
        .text(`${ownPodPath}/log`, { query: previous })
        .then((log) => log.trimEnd().split('\n')),
    }),
  };

  // A bundle is wanted most when something is broken, so one document that cannot be read leaves the others.
  const entries = Object.entries(documents).map(async ([name, reading]) => [
    name,
    await reading.then(withoutValues, (error: Error) => ({ error: error.message })),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
