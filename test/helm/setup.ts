import { lacksCluster, startCluster } from '../support/cluster.ts';

/** One cluster for the suite, on a link of its own so that it can run beside the Kubernetes suite's. */
export default async function setup(project) {
  if (lacksCluster()) return;
  const cluster = await startCluster({
    net: process.env.CLUSTER_NET ?? '10.235.0',
    load: ['restoreproof', 'postgres', 'redis', 'busybox'],
  });
  project.provide('kubeconfig', cluster.kubeconfig);
  project.provide('hostAddress', cluster.hostAddress);
  return cluster.stop;
}
