// Checks and plans as a CI system sees them.
import { type CheckView, isVerdict, type PlanView } from '@restoreproof/workflows/api';
import { activityOf, outcomeLines } from '../output/check.ts';
import { planLines } from '../output/plan.ts';
import type { Text } from '../output/text.ts';

export interface TestCase {
  plan: string;
  /** `error` is the lack of a verdict, which says nothing against the backup. */
  result: 'passed' | 'failed' | 'error';
  /** The check's status, or the plan's health. */
  state: string;
  backup?: string | undefined;
  seconds?: number | undefined;
  problem?: { code: string; message: string; remedy?: string } | undefined;
  details: Text[];
}

export function caseOfCheck(check: CheckView): TestCase {
  const { id, plan, status, reason, startedAt, finishedAt } = check;
  const problem = isVerdict(status) ? reason : { code: status, message: activityOf(check) };
  return {
    plan,
    result: status === 'passed' || status === 'failed' ? status : 'error',
    state: status,
    backup: check.measures?.backupLocation ?? check.backup ?? undefined,
    seconds: startedAt && finishedAt ? (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000 : undefined,
    problem: problem ?? undefined,
    details: [`Check ${id}`, ...outcomeLines(check)],
  };
}

export function caseOfPlan(plan: PlanView): TestCase {
  const { name, health, reason, lastPass } = plan;
  const isProven = health === 'proven';
  const unexplained = { code: health, message: `No ${lastPass ? 'recent ' : ''}backup has passed.` };
  return {
    plan: name,
    result: isProven ? 'passed' : 'failed',
    state: health,
    backup: isProven ? lastPass?.measures.backupLocation : undefined,
    problem: isProven ? undefined : (reason ?? unexplained),
    details: planLines(plan),
  };
}
