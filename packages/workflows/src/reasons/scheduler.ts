import type { ReasonDefinition } from './definition.ts';

/** Why a check ended on the scheduler's own decision. */
export const schedulerReasons = {
  cancelled: { verdict: 'cancelled', meaning: 'Someone cancelled the check.' },
  queue_timeout: {
    verdict: 'infrastructure_error',
    meaning: 'No worker took the check within `queueTimeout`.',
  },
  worker_silent: {
    verdict: 'infrastructure_error',
    meaning: "The worker gave no report within the check's timeout and a grace period.",
  },
  worker_removed: {
    verdict: 'infrastructure_error',
    meaning: 'The worker was removed while it held the check.',
  },
} as const satisfies Record<string, ReasonDefinition>;
