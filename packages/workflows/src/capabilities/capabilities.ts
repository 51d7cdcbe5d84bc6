// What a worker says that it can do, against what a plan needs. Both are read from the plan's schema, so a new key,
// source, engine or assertion keeps its plans from older workers by itself. A wider form of an old value, such as a
// new pattern for a text, has no term: give it a key of its own.

import { acceptedPlanSchema, type Plan } from '../schemas/plan.ts';
import { taskSchema } from '../schemas/task.ts';
import { baseTerms } from './base-terms.ts';
import { termsOfSchema, termsUsed } from './terms.ts';

/** Optional keys that no worker acts on. They are not sent, so they ask nothing of a worker. */
const schedulerKeys = {
  description: true,
  labels: true,
  runbook: true,
  renamedFrom: true,
  schedule: true,
  timezone: true,
  staleAfter: true,
} as const;

export function planForWorker(plan: Plan): Plan {
  return Object.fromEntries(Object.entries(plan).filter(([key]) => !(key in schedulerKeys))) as Plan;
}

let terms: Set<string> | undefined;

function knownTerms(): Set<string> {
  terms ??= termsOfSchema(acceptedPlanSchema.omit(schedulerKeys).extend({ each: taskSchema.shape.each }));
  return terms;
}

/** It takes the question `backups`. */
export const listsBackups = 'question.backups';

/** What an executor of this release understands, beyond what every executor does. */
export function ownCapabilities(): string[] {
  return [listsBackups, ...knownTerms().difference(baseTerms)];
}

const needsByPlan = new WeakMap<Plan, string[]>();

/** The capabilities that a worker must have to be given this plan. */
export function needsOf(plan: Plan): string[] {
  const needs =
    needsByPlan.get(plan) ?? [...new Set(termsUsed(plan, knownTerms())).difference(baseTerms)].sort();
  needsByPlan.set(plan, needs);
  return needs;
}

/** The needs that are not met, less those that lie under another: `keep`, and not `keep.for` too. */
export function unmetNeeds(needs: string[], capabilities: string[] = []): string[] {
  const unmet = needs.filter((need) => !capabilities.includes(need));
  const liesUnder = (need: string, other: string) =>
    need.startsWith(`${other}.`) || need.startsWith(`${other}=`);
  return unmet.filter((need) => !unmet.some((other) => liesUnder(need, other)));
}
