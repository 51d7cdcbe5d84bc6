import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { images } from '../support/cluster.ts';
import { root } from './helm.ts';

const shop = readFileSync(join(root, 'examples/compose/backups/shop.sql'), 'utf8');

/** Restoring held.sql goes on only once this file exists in the restoring container. */
export const releaseFile = '/dev/shm/release';

const hold = `DO $$ BEGIN
  WHILE (pg_stat_file('${releaseFile}', true)).size IS NULL LOOP PERFORM pg_sleep(0.2); END LOOP;
END $$;`;

/** Makes the claim `backups`, with shop.sql and held.sql on it. */
export async function provideBackups(kubectl, namespace) {
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'backups' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Mi' } } },
  };
  const dumps = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'dumps' },
    data: { 'shop.sql': shop, 'held.sql': shop.replace('CREATE TABLE', (table) => `${hold}\n\n${table}`) },
  };
  const copier = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'copier' },
    spec: {
      restartPolicy: 'Never',
      securityContext: {
        runAsNonRoot: true,
        runAsUser: 1000,
        fsGroup: 1000,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [
        {
          name: 'copy',
          image: images.busybox,
          command: ['sh', '-c', 'cp /dumps/*.sql /backups/'],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
          volumeMounts: ['dumps', 'backups'].map((name) => ({ name, mountPath: `/${name}` })),
        },
      ],
      volumes: [
        { name: 'dumps', configMap: { name: 'dumps' } },
        { name: 'backups', persistentVolumeClaim: { claimName: 'backups' } },
      ],
    },
  };

  const inNamespace = (args, input) => kubectl(['-n', namespace, ...args], input);
  await inNamespace(['create', '-f', '-'], { apiVersion: 'v1', kind: 'List', items: [claim, dumps, copier] });
  await inNamespace(['wait', 'pod/copier', '--for=jsonpath={.status.phase}=Succeeded', '--timeout=120s']);
  await inNamespace(['delete', 'pod/copier']);
}
