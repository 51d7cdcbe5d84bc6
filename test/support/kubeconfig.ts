import { join } from 'node:path';
import { folderWith } from './folder.ts';

/** The path of a kubeconfig for a server that a test has started. `cluster` has the fields of a kubeconfig's cluster. */
export function kubeconfigFor(cluster) {
  const document = {
    clusters: [{ name: 'it', cluster }],
    users: [{ name: 'it', user: { token: 'token' } }],
    contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
    'current-context': 'it',
  };
  return join(folderWith({ kubeconfig: JSON.stringify(document) }), 'kubeconfig');
}
