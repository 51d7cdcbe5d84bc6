// What must exist before an executor can work. The worker's chart makes it, and `doctor` looks for it.
import type { V1NetworkPolicy, V1PolicyRule } from '@kubernetes/client-node';

export const floorPolicyName = 'restoreproof-floor';

/** Closes the job namespace, so that a Pod is never open while its own policy is missing. */
export const floorPolicy = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: floorPolicyName },
  spec: { podSelector: {}, policyTypes: ['Ingress', 'Egress'] },
} satisfies V1NetworkPolicy;

export const jobNamespaceLabels = { 'pod-security.kubernetes.io/enforce': 'restricted' };

/** The executor's Role in the job namespace. It reads no Secret and enters no Pod. */
export const jobNamespaceRules = [
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['create', 'list', 'watch', 'patch', 'delete'] },
  { apiGroups: [''], resources: ['pods'], verbs: ['list', 'watch', 'patch', 'delete'] },
  { apiGroups: [''], resources: ['pods/log'], verbs: ['get'] },
  { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['list', 'watch', 'delete'] },
  { apiGroups: [''], resources: ['events'], verbs: ['list'] },
  { apiGroups: ['networking.k8s.io'], resources: ['networkpolicies'], verbs: ['create', 'list', 'delete'] },
  // The floor's annotation remembers whether policies were found to be enforced.
  {
    apiGroups: ['networking.k8s.io'],
    resources: ['networkpolicies'],
    resourceNames: [floorPolicyName],
    verbs: ['get', 'patch'],
  },
] satisfies V1PolicyRule[];

/** Its Role in its own namespace. Without it, only its image digest and its log from before a restart are missing. */
export const ownNamespaceRules = [
  { apiGroups: [''], resources: ['pods', 'pods/log'], verbs: ['get'] },
] satisfies V1PolicyRule[];
