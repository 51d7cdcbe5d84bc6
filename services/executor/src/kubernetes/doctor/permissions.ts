import type { V1PolicyRule, V1ResourceAttributes, V1SelfSubjectAccessReview } from '@kubernetes/client-node';
import type { Api } from '../api.ts';

function accessesIn({
  apiGroups,
  resources = [],
  resourceNames,
  verbs,
}: V1PolicyRule): V1ResourceAttributes[] {
  return resources.flatMap((path) => {
    const [resource, subresource] = path.split('/');
    return verbs.map((verb) => ({
      group: apiGroups?.[0],
      resource,
      subresource,
      name: resourceNames?.[0],
      verb,
    }));
  });
}

/** What the rules grant and this process may not do, such as `delete jobs`. */
export async function missingPermissions(
  api: Api,
  namespace: string,
  rules: V1PolicyRule[],
): Promise<string[]> {
  const missing = [];
  for (const access of rules.flatMap(accessesIn)) {
    const { status } = await api.json<V1SelfSubjectAccessReview>(
      '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      { method: 'POST', body: { spec: { resourceAttributes: { ...access, namespace } } } },
    );
    const { verb, resource, subresource, name } = access;
    if (!status?.allowed) missing.push(`${verb} ${[resource, subresource, name].filter(Boolean).join('/')}`);
  }
  return missing;
}
