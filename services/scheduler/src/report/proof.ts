import type { Gap } from '@restoreproof/workflows/api';
import type { CheckRecord } from '@restoreproof/workflows/records';
import {
  newPlan,
  type PlanRecord,
  planDeadline,
  recordVerdict,
  redefinePlan,
  reviewPlan,
} from '@restoreproof/workflows/records';
import type { Evidence, Plan } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';

export interface Period {
  from: number;
  to: number;
}

/** Runs a plan's history through its health machine again, so that a report agrees with the alarms. */
export class ProofReplay {
  #plan: PlanRecord;
  #time: number;
  readonly #changes: { at: number; health: PlanRecord['value'] }[];

  constructor(definition: Plan, createdAt: number) {
    // Without ticks, its only deadline is to go stale.
    this.#plan = { ...newPlan(definition, 'report', createdAt), paused: true, nextTickAt: null };
    this.#time = createdAt;
    this.#changes = [{ at: createdAt, health: 'unproven' }];
  }

  redefine(definition: Plan, at: number): void {
    const { staleAfter, schedule } = this.#plan.definition;
    if (definition.staleAfter === staleAfter && definition.schedule === schedule) return;
    this.#passTime(at);
    this.#become(redefinePlan(this.#plan, definition, 'report', this.#time).state);
  }

  /** Takes checks in the order of their verdicts. */
  verdict(check: CheckRecord, evidence: Evidence | undefined): void {
    this.#passTime(check.context.since);
    this.#become(recordVerdict(this.#plan, check, evidence).state);
  }

  gapsIn({ from, to }: Period): Gap[] {
    this.#passTime(to);
    return this.#changes.flatMap(({ at, health }, position) => {
      const start = Math.max(at, from);
      const end = Math.min(this.#changes[position + 1]?.at ?? to, to);
      return health === 'proven' || start >= end
        ? []
        : { from: timestamp(start), to: timestamp(end), health };
    });
  }

  #passTime(until: number): void {
    const deadline = planDeadline(this.#plan);
    if (deadline !== null && deadline <= until) {
      this.#time = Math.max(this.#time, deadline);
      this.#become(reviewPlan(this.#plan, this.#time).state);
    }
    this.#time = Math.max(this.#time, until);
  }

  #become(plan: PlanRecord): void {
    if (plan.value !== this.#plan.value) this.#changes.push({ at: this.#time, health: plan.value });
    this.#plan = plan;
  }
}
