import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomId } from '@restoreproof/service-kit/ids';
import { Api, tolerate } from '../../services/executor/src/kubernetes/api.ts';
import {
  floorPolicy,
  jobNamespaceLabels,
  jobNamespaceRules,
} from '../../services/executor/src/kubernetes/prerequisites.ts';
import { images, kubectlFor } from '../support/cluster.ts';
import { until } from '../support/wait.ts';

export const floorOnly = ['networkpolicy.networking.k8s.io/restoreproof-floor'];

/** For `until`. Pods take seconds, and several times that on a machine that runs many at once. */
export const slowly = { intervalMs: 400, timeoutMs: 280_000 };

export function postgresPlan(name, file, more = {}) {
  const source = { type: 'file', path: `/backups/${file}` };
  return { name, source, engine: 'postgres', engineVersion: 17, backoff: '10ms', ...more };
}

/** A Pod's spec that meets restricted Pod Security, as a user that the image knows. */
export function plainPod(image, command, volumes) {
  const volumeMounts = volumes.map(({ name }) => ({ name, mountPath: `/${name}` }));
  const securityContext = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
  const nobody = 65_534;
  return {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 0,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: nobody,
      runAsGroup: nobody,
      fsGroup: nobody,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [{ name: 'main', image, command, volumeMounts, securityContext }],
    volumes,
  };
}

export const backupsVolume = { name: 'backups', persistentVolumeClaim: { claimName: 'backups' } };

export const claimSpec = (storage) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
});

/**
 * A job namespace as the worker's chart makes it, with a claim that holds backups. Its `settings` reach the cluster as
 * a service account that has the executor's Role and nothing else.
 */
export async function createSite(cluster, { wide = false } = {}) {
  const namespace = `restoreproof-test-${randomId().slice(0, 8)}`;
  const asAdmin = kubectlFor(cluster.kubeconfig);
  const kubectl = (args, input = '') => asAdmin(['--namespace', namespace, ...args], input);
  const create = (...items) => kubectl(['create', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'executor' } };

  await create(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: jobNamespaceLabels } },
    floorPolicy,
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'executor' } },
    { ...rbac, kind: 'Role', rules: jobNamespaceRules },
    {
      ...rbac,
      kind: 'RoleBinding',
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'executor' },
      subjects: [{ kind: 'ServiceAccount', name: 'executor', namespace }],
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'backups' },
      spec: claimSpec('256Mi'),
    },
  );

  const spec = plainPod(images.restoreproof, ['sleep', 'infinity'], [backupsVolume]);
  await create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'backups' },
    spec: { ...spec, serviceAccountName: 'executor' },
  });
  await kubectl(['wait', '--for', 'condition=Ready', 'pod/backups', '--timeout', '280s']);

  /** Runs a script where the backups are. */
  const shell = (script, ...args) =>
    kubectl(['exec', '--stdin', 'backups', '--', 'bash', '-es', '--', ...args], script);
  await shell(await readFile(join(import.meta.dirname, 'make-backups.sh'), 'utf8'), wide ? '--wide' : '');

  const folder = await mkdtemp(join(tmpdir(), 'restoreproof-site-'));
  const kubeconfig = join(folder, 'kubeconfig');
  const admin = JSON.parse(await asAdmin(['config', 'view', '--minify', '--flatten', '--output', 'json']));
  const token = (await kubectl(['create', 'token', 'executor'])).trim();
  await writeFile(
    kubeconfig,
    JSON.stringify({ ...admin, users: [{ name: admin.users[0].name, user: { token } }] }),
  );

  const api = new Api({ kubeconfig: cluster.kubeconfig, namespace });
  const objects = (kind, labelSelector = 'restoreproof.dev/execution') => api.list(kind, { labelSelector });

  const site = {
    namespace,
    kubectl,
    create,
    shell,
    objects,
    admin: api,
    settings: {
      namespace,
      kubeconfig,
      image: images.restoreproof,
      engineImages: { postgres: 'localhost/postgres:{version}' },
      allowedImages: ['localhost/*'],
      volumes: { backups: { claim: 'backups', mountPath: '/backups' } },
      resources: { cpu: '10m', memory: '512Mi', scratch: '512Mi' },
    },

    createSecret: (name, stringData) =>
      create({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData }),

    /** Every Job, Pod, claim and policy in the namespace, but for the backups themselves. */
    async contents() {
      const names = await kubectl([
        'get',
        'jobs,pods,persistentvolumeclaims,networkpolicies',
        '--output',
        'name',
      ]);
      return names.split('\n').filter((name) => name && !name.endsWith('/backups'));
    },

    /** The Pod that has this label, once both of its containers have started. */
    startedPod: (selector) =>
      until(
        `a Pod with ${selector}`,
        async () =>
          (await objects('pods', selector)).find(({ status }) =>
            status.containerStatuses?.every(({ state }) => !state.waiting),
          ),
        slowly,
      ),

    /** Lets a restore of held.sql go on. The container may end before the command does. */
    async letGo({ metadata }) {
      await kubectl(['exec', metadata.name, '--container', 'restore', '--', 'touch', '/tmp/go']).catch(
        (error) => {
          if (error.code !== 137) throw error;
        },
      );
    },

    async remove() {
      // After a test that failed, finalizers would keep the namespace for ever.
      for (const kind of ['jobs', 'pods'] as const) {
        for (const object of await objects(kind)) {
          await site.admin
            .merge(kind, object, { metadata: { finalizers: null } })
            .catch(tolerate('NotFound'));
        }
      }
      await site.admin.close();
      await asAdmin(['delete', 'namespace', namespace, '--wait=false']);
      await rm(folder, { recursive: true });
    },
  };
  return site;
}
