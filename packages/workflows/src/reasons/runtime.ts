import type { ReasonDefinition } from './definition.ts';

/** Why a workload gave no evidence. None of these is the backup's fault. */
export const runtimeReasons = {
  start_failed: {
    verdict: 'infrastructure_error',
    retry: true,
    meaning: 'The workload could not be started.',
  },
  plan_refused: {
    verdict: 'infrastructure_error',
    lasting: true,
    meaning:
      "The plan asks for something that the worker's configuration does not allow, or lacks a setting.",
  },
  workload_lost: {
    verdict: 'infrastructure_error',
    retry: true,
    meaning: 'The workload was evicted, deleted or killed before it gave evidence.',
  },
  out_of_memory: {
    verdict: 'infrastructure_error',
    meaning: 'The workload was killed for using too much memory.',
  },
} as const satisfies Record<string, ReasonDefinition>;
