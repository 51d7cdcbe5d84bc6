import { setTimeout } from 'node:timers/promises';
import { CoreV1Api, KubeConfig, PatchStrategy, setHeaderOptions } from '@kubernetes/client-node';
import type { ApplyOutcome } from '@restoreproof/workflows/api';
import { timestamp } from '@restoreproof/workflows/units';

const timeoutMs = 15_000;

/** Patches a ConfigMap that exists, so the Job's Role can be limited to that one name. */
export async function writeStatus(name: string, { status, revision, message }: ApplyOutcome): Promise<void> {
  const config = new KubeConfig();
  config.loadFromDefault();
  const namespace = config.getContextObject(config.getCurrentContext())?.namespace ?? 'default';

  const patched = config
    .makeApiClient(CoreV1Api)
    .patchNamespacedConfigMap(
      { namespace, name, body: { data: { status, revision, message, time: timestamp(Date.now()) } } },
      setHeaderOptions('Content-Type', PatchStrategy.MergePatch),
    );
  const tooLate = setTimeout(timeoutMs, undefined, { ref: false }).then(() => {
    throw new Error('Kubernetes did not answer in time');
  });
  await Promise.race([patched, tooLate]);
}
