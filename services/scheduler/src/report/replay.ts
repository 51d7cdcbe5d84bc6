// Works out the history of a time at which none was recorded, by running its checks through the health machine.
import { isDeepStrictEqual } from 'node:util';
import {
  type CheckRecord,
  endedSpans,
  newPlan,
  openSpans,
  type PlanRecord,
  type PlanSpan,
  type PlanStep,
  recordVerdict,
  redefinePlan,
  reviewPlan,
} from '@restoreproof/workflows/records';
import type { Evidence, Plan } from '@restoreproof/workflows/schemas';

/** What is known of a plan's past. A check's own copy of the plan shows how it was defined then. */
export type Trace = { at: number } & (
  | { type: 'created' | 'removed' }
  | { type: 'defined'; definition: Plan }
  | { type: 'verdict'; check: CheckRecord; evidence: Evidence | undefined }
);

const orderAtOnce: Trace['type'][] = ['removed', 'created', 'defined', 'verdict'];

/** `until` is null for a plan that is gone, and that ends with its last trace if its removal left none. */
export function replay(name: string, traces: Trace[], until: number | null): PlanSpan[] {
  const ordered = traces.toSorted(
    (a, b) => a.at - b.at || orderAtOnce.indexOf(a.type) - orderAtOnce.indexOf(b.type),
  );
  const spans: PlanSpan[] = [];
  let plan: PlanRecord | undefined;

  function take(before: PlanRecord, { state }: PlanStep): PlanRecord {
    spans.push(...endedSpans(before, state));
    return state;
  }

  for (const [position, trace] of ordered.entries()) {
    const { at } = trace;
    if (plan) plan = take(plan, reviewPlan(plan, at));

    if (trace.type === 'removed') {
      if (plan) spans.push(...openSpans(plan, at));
      plan = undefined;
    } else if (trace.type === 'verdict') {
      const isOwn = plan && plan.context.createdAt <= trace.check.context.createdAt;
      if (plan && isOwn) plan = take(plan, recordVerdict(plan, trace.check, trace.evidence));
    } else if (!plan) {
      const first = ordered.slice(position).find(({ type }) => type === 'defined' || type === 'removed');
      if (first?.type === 'defined') plan = newPlan(first.definition, 'report', at);
      else spans.push({ plan: name, from: at, to: first?.at ?? at, health: 'unproven' });
    } else if (trace.type === 'defined' && !isDeepStrictEqual(trace.definition, plan.definition)) {
      plan = take(plan, redefinePlan(plan, trace.definition, 'report', at));
    }
  }

  const end = until ?? ordered.at(-1)?.at ?? 0;
  if (plan) spans.push(...openSpans(take(plan, reviewPlan(plan, end)), end));
  return spans.map((span) => ({ ...span, plan: name, derived: true }));
}
