const domain = 'restoreproof.dev';

export const labels = {
  project: `${domain}/project`,
  worker: `${domain}/worker`,
  execution: `${domain}/execution`,
  check: `${domain}/check`,
  plan: `${domain}/plan`,
};

export const annotations = {
  /** By the executor's clock, so that an age does not depend on the cluster's. */
  createdAt: `${domain}/created-at`,
  /** A Job's `Gate`. */
  gate: `${domain}/gate`,
  /** On a Pod: its policy has been deleted, so that only the floor policy is left. */
  networkClosed: `${domain}/network-closed`,
  /** On the floor policy: what the last probe found. */
  enforced: `${domain}/enforced`,
};

/** A Job is resumed only from `created`, so a resume that lands after a stop does nothing. */
export type Gate = 'created' | 'resumed' | 'stopped';

export const evidenceFinalizer = `${domain}/evidence`;

export interface Owner {
  project: string;
  worker: string;
}

export function nameOf(executionId: string): string {
  return `restoreproof-${executionId}`;
}

export function labelsOf({ project, worker }: Owner, executionId?: string): Record<string, string> {
  return {
    [labels.project]: project,
    [labels.worker]: worker,
    ...(executionId && { [labels.execution]: executionId }),
  };
}

/** Every read goes through this, so another worker's objects are never seen, let alone touched. */
export function selectorOf(owner: Owner, executionId?: string): string {
  return Object.entries(labelsOf(owner, executionId))
    .map(([name, value]) => `${name}=${value}`)
    .join(',');
}
