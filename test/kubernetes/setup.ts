import provideBackups from '../engines/setup.ts';
import { lacksCluster, startCluster } from '../support/cluster.ts';

export default async function setup(project) {
  if (lacksCluster()) return undefined;
  const { stop, kubeconfig, hostAddress, isOwn } = await startCluster({
    load: ['restoreproof', 'postgres', 'postgres-15', 'redis', 'servers', 'django', 'busybox'],
  });
  project.provide('cluster', { kubeconfig, hostAddress, isOwn });
  const removeBackups = provideBackups(project);
  return () => stop().finally(removeBackups);
}
