import { join } from 'node:path';
import type { Logger } from '@restoreproof/service-kit/log';
import type { WorkerAddress } from '@restoreproof/service-kit/queue-names';
import { stateFolder } from '@restoreproof/service-kit/state-folder';
import type { WorkerConfiguration } from './configuration.ts';
import type { Runtime } from './runtime.ts';

/** Loads only the runtime that is used: the Kubernetes client alone takes a second and 80 MB. */
export async function createRuntime(
  configuration: WorkerConfiguration,
  address: WorkerAddress,
  log: Logger,
): Promise<Runtime> {
  if (configuration.runtime === 'kubernetes') {
    const { KubernetesRuntime } = await import('./kubernetes/runtime.ts');
    return new KubernetesRuntime({ settings: configuration.kubernetes, address, log });
  }

  const { LocalRuntime } = await import('./local/runtime.ts');
  const { sandboxProblem } = await import('@restoreproof/verifier/sandbox');
  const settings = configuration.local;
  const problem = settings.sandbox ? await sandboxProblem() : undefined;
  return new LocalRuntime({
    settings,
    directory: join(settings.directory ?? join(stateFolder(), 'workloads'), address.project, address.worker),
    identity: configuration.identity,
    verifier: join(import.meta.dirname, 'verifier.js'),
    sandboxProblem:
      problem && `${problem} Mend that and restart the executor, or set "sandbox: false" for it.`,
  });
}
