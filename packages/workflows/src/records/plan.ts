import { z } from 'zod';
import { isVerdict, measuresSchema, verdictSchema } from '../api/check.ts';
import { healthSchema } from '../api/plan.ts';
import { advance, type Step } from '../machines/advance.ts';
import { type HealthEffect, healthContextSchema, healthMachine, staleAt } from '../machines/health.ts';
import { longestPeriod, nextTick } from '../schedule.ts';
import { type Evidence, reasonSchema } from '../schemas/evidence.ts';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { acceptedPlanSchema, type Plan } from '../schemas/plan.ts';
import { baselineSchema } from '../schemas/task.ts';
import { durationMs } from '../units.ts';
import type { CheckRecord } from './check.ts';

const recentVerdicts = 20;

/** `value` and `context` are the health machine's. */
export const planRecordSchema = z.object({
  value: healthSchema,
  context: healthContextSchema,
  definition: acceptedPlanSchema,
  owner: nameSchema,
  updatedAt: z.number(),
  paused: z.boolean(),
  nextTickAt: z.number().nullable(),
  recent: z.array(z.object({ checkId: idSchema, verdict: verdictSchema, at: z.number() })),
  lastReason: z.object({ checkId: idSchema, reason: reasonSchema }).nullable(),
  lastPass: z
    .object({
      checkId: idSchema,
      at: z.number(),
      backupAt: z.number(),
      sha256: z.string().nullable(),
      measures: measuresSchema,
    })
    .nullable(),
  baseline: baselineSchema.nullable(),
  /** The totals of the latest whole restore, passed or not. A rebaseline accepts them. */
  latestTotals: baselineSchema.nullable(),
});

export type PlanRecord = z.infer<typeof planRecordSchema>;

export type PlanStep = Step<PlanRecord, HealthEffect>;

export function staleAfterMs({ staleAfter, schedule }: Plan): number | null {
  if (staleAfter === 'never') return null;
  if (staleAfter) return durationMs(staleAfter);
  return Math.max(durationMs('36h'), schedule ? 1.5 * longestPeriod(schedule) : 0);
}

export function newPlan(definition: Plan, owner: string, at: number): PlanRecord {
  return {
    value: 'unproven',
    context: {
      createdAt: at,
      since: at,
      staleAfterMs: staleAfterMs(definition),
      newestPassedBackupAt: null,
      latestCheckAt: 0,
      failure: null,
    },
    definition,
    owner,
    updatedAt: at,
    paused: false,
    nextTickAt: nextTick(definition, at),
    recent: [],
    lastReason: null,
    lastPass: null,
    baseline: null,
    latestTotals: null,
  };
}

export function redefinePlan(plan: PlanRecord, definition: Plan, owner: string, at: number): PlanStep {
  const { schedule, timezone } = plan.definition;
  // A tick that is due must survive a change to anything else.
  const keepsTick = plan.paused || (definition.schedule === schedule && definition.timezone === timezone);
  const nextTickAt = keepsTick ? plan.nextTickAt : nextTick(definition, at);

  const redefined = { ...plan, definition, owner, updatedAt: at, nextTickAt };
  return advance(healthMachine, redefined, {
    type: 'RECONFIGURED',
    at,
    staleAfterMs: staleAfterMs(definition),
  });
}

/** A paused plan has no ticks. It still goes stale, since a pause that was forgotten is a silence like any other. */
export function pausePlan(plan: PlanRecord, paused: boolean, at: number): PlanRecord {
  if (plan.paused === paused) return plan;
  return { ...plan, paused, nextTickAt: paused ? null : nextTick(plan.definition, at) };
}

export function rebaselinePlan(plan: PlanRecord): PlanRecord {
  return { ...plan, baseline: plan.latestTotals };
}

/** Whether a tick is due, and the plan after it. However many ticks were missed, they make one. */
export function takeTick(plan: PlanRecord, at: number): { plan: PlanRecord; due: boolean } {
  if (plan.nextTickAt === null || at < plan.nextTickAt) return { plan, due: false };
  return { plan: { ...plan, nextTickAt: nextTick(plan.definition, at) }, due: true };
}

export function reviewPlan(plan: PlanRecord, at: number): PlanStep {
  return advance(healthMachine, plan, { type: 'REVIEW', at });
}

/** When the plan next needs `takeTick` or `reviewPlan`. */
export function planDeadline(plan: PlanRecord): number | null {
  const canGoStale = plan.value === 'unproven' || plan.value === 'proven';
  const times = [plan.nextTickAt, canGoStale ? staleAt(plan.context) : null].filter((time) => time !== null);
  return times.length > 0 ? Math.min(...times) : null;
}

export function recordVerdict(
  plan: PlanRecord,
  check: CheckRecord,
  evidence: Evidence | undefined,
): PlanStep {
  const { id: checkId, since: at, createdAt: checkCreatedAt, reason, backup } = check.context;
  const { value: verdict, measures } = check;
  if (!isVerdict(verdict)) return { state: plan, effects: [] };

  const totals = { rows: measures?.rows, files: measures?.files };
  const wasCounted = verdict !== 'infrastructure_error' && (totals.rows ?? totals.files) !== undefined;
  const noted: PlanRecord = {
    ...plan,
    recent: [{ checkId, verdict, at }, ...plan.recent].slice(0, recentVerdicts),
    lastReason: reason && { checkId, reason },
    latestTotals: wasCounted ? totals : plan.latestTotals,
  };

  // A backup from the future must not keep a plan fresh until then.
  const statedAt = measures?.backupCreatedAt ? Math.min(Date.parse(measures.backupCreatedAt), at) : null;

  if (verdict === 'failed' && reason) {
    return advance(healthMachine, noted, {
      type: 'FAILED',
      at,
      checkCreatedAt,
      checkId,
      reason,
      backupAt: statedAt,
    });
  }
  if (verdict !== 'passed' || !measures) return { state: noted, effects: [] };

  const sha256 = evidence?.backup?.sha256 ?? null;
  const backupAt = statedAt ?? firstPassedAt(plan, sha256) ?? at;
  const isNewest = backupAt >= (plan.context.newestPassedBackupAt ?? -Infinity);

  const passed: PlanRecord = {
    ...noted,
    lastPass: { checkId, at, backupAt, sha256, measures },
    baseline: isNewest ? totals : plan.baseline,
  };
  return advance(healthMachine, passed, {
    type: 'PASSED',
    at,
    checkCreatedAt,
    backupAt,
    named: backup !== null,
  });
}

/** A backup with no date of its own gets no younger by passing again. */
function firstPassedAt({ lastPass }: PlanRecord, sha256: string | null): number | undefined {
  return sha256 !== null && sha256 === lastPass?.sha256 ? lastPass.backupAt : undefined;
}
