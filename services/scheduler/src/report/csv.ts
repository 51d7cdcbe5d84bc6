import { type PlanReport, provenPercent, type Report } from '@restoreproof/workflows/api';
import { harmless } from '@restoreproof/workflows/safe-text';
import { stringify } from 'csv-stringify/sync';
import { durabilityOf } from './tally.ts';

const seconds = (milliseconds: number | null) => (milliseconds === null ? null : milliseconds / 1000);
const notes = (list: PlanReport['repairs']) => list.map(({ text }) => harmless(text)).join('\n');
const gapLengths = ({ gaps }: PlanReport) => gaps.map(({ from, to }) => Date.parse(to) - Date.parse(from));

function latest({ definitions }: PlanReport, key: 'source' | 'assert'): string | null {
  const value = definitions.at(-1)?.definition[key];
  return value ? harmless(JSON.stringify(value)) : null;
}

const columns: Record<string, (plan: PlanReport) => string | number | null> = {
  plan: (plan) => plan.plan,
  description: ({ description }) => description && harmless(description),
  removed: (plan) => String(plan.removed),
  from: (plan) => plan.from,
  to: (plan) => plan.to,
  checks: (plan) => plan.checks.length,
  passed: (plan) => plan.verdicts.passed,
  failed: (plan) => plan.verdicts.failed,
  infrastructure_error: (plan) => plan.verdicts.infrastructure_error,
  cancelled: (plan) => plan.verdicts.cancelled,
  proven_percent: provenPercent,
  gap_seconds: (plan) => seconds(gapLengths(plan).reduce((sum, length) => sum + length, 0)),
  gaps: (plan) =>
    plan.gaps
      .map(({ from, to, health, removed }) => `${from}/${to} ${removed ? 'removed' : health}`)
      .join('\n'),
  restore_target_seconds: (plan) => seconds(plan.restoreTime.targetMs),
  restore_median_seconds: (plan) => seconds(plan.restoreTime.medianMs),
  restore_max_seconds: (plan) => seconds(plan.restoreTime.maxMs),
  restores_over_target: (plan) => plan.restoreTime.overTarget,
  backup_age_target_seconds: (plan) => seconds(plan.backupAge.targetMs),
  backup_age_median_seconds: (plan) => seconds(plan.backupAge.medianMs),
  backup_age_max_seconds: (plan) => seconds(plan.backupAge.maxMs),
  backups_over_target: (plan) => plan.backupAge.overTarget,
  repairs: (plan) => notes(plan.repairs),
  not_proved: (plan) => notes(plan.notProved),
  first_wait: ({ firstWait }) => firstWait && `${firstWait.from}/${firstWait.to}`,
  derived_until: (plan) => plan.derivedUntil,
  source: (plan) => latest(plan, 'source'),
  assertions: (plan) => latest(plan, 'assert'),
  durable_restores: (plan) => durabilityOf(plan).durable,
  restores_without_syncs: (plan) => durabilityOf(plan).others,
  fleet: (plan) => plan.fleet ?? null,
  member: ({ member }) => (member === undefined ? null : harmless(member)),
  recovery_point_target_seconds: (plan) => seconds(plan.recoveryPoint?.targetMs ?? null),
  recovery_point_median_seconds: (plan) => seconds(plan.recoveryPoint?.medianMs ?? null),
  recovery_point_max_seconds: (plan) => seconds(plan.recoveryPoint?.maxMs ?? null),
  recovery_points_over_target: (plan) => plan.recoveryPoint?.overTarget ?? null,
};

/** One row for each plan. The byte order mark tells a spreadsheet that it is UTF-8. */
export function reportCsv({ plans }: Report): string {
  const rows = plans.map((plan) => Object.values(columns).map((cell) => cell(plan)));
  return stringify([Object.keys(columns), ...rows], {
    bom: true,
    escape_formulas: true,
    quoted_string: true,
    record_delimiter: 'windows',
  });
}
