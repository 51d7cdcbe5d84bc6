import type { Reason } from '../schemas/evidence.ts';
import type { ReasonDefinition } from './definition.ts';
import { runtimeReasons } from './runtime.ts';
import { schedulerReasons } from './scheduler.ts';
import { verifierReasons } from './verifier.ts';

export const reasonCatalogue: Record<string, ReasonDefinition> = {
  ...verifierReasons,
  ...runtimeReasons,
  ...schedulerReasons,
};

/** A code from a newer worker is not retried: a restore can take hours. */
export function isRetryable({ code }: Reason): boolean {
  return reasonCatalogue[code]?.retry === true;
}
