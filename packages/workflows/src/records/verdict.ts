// What a verdict means for its plan. That depends on which backup the check saw, and not on when it ran.
import { isVerdict } from '../api/check.ts';
import { backupTimes, isEarlier } from '../backup-order.ts';
import { advance } from '../machines/advance.ts';
import { type FailedBackup, healthMachine } from '../machines/health.ts';
import type { Evidence, Reason } from '../schemas/evidence.ts';
import type { Baseline } from '../schemas/task.ts';
import { baselineTables, fewestRowsCompared } from '../table-loss.ts';
import type { CheckRecord } from './check.ts';
import { noteNoVerdict, noteVerdict } from './inconclusive.ts';
import { stillLost } from './lost-tables.ts';
import {
  addPass,
  keepPasses,
  lastGood,
  listPasses,
  markFailed,
  markMissing,
  outlasting,
  sightingOfPass,
  timesOfPass,
} from './passes.ts';
import type { PlanRecord, PlanStep } from './plan.ts';
import {
  isStoredBefore,
  namesNoBackup,
  provenTime,
  type Sighting,
  sawNewest,
  sightingOf,
} from './sighting.ts';

const recentVerdicts = 20;

/** A finished check, as its plan takes it. */
interface Look {
  check: CheckRecord;
  seen: Sighting;
  sha256: string | null;
  /** Of the backups that the plan remembers, the locations that the source no longer has. */
  missing: string[];
  /** It saw the source's newest backup, and no other check has seen a later state of the source. */
  isCurrent: boolean;
}

/** `workersOffline`: every worker that could run the plan is offline, which has an alarm of its own. */
export function recordVerdict(
  plan: PlanRecord,
  check: CheckRecord,
  evidence: Evidence | undefined,
  { workersOffline = false } = {},
): PlanStep {
  const { id: checkId, since: at, reason, backup: named } = check.context;
  const { value: verdict } = check;
  if (!isVerdict(verdict) || namesNoBackup(check)) return { state: plan, effects: [] };

  const seen = sightingOf(check, evidence);
  const known = [
    plan.lastPass ? sightingOfPass(plan.lastPass) : undefined,
    failedSighting(plan.context.failure),
  ];
  const isNewest = sawNewest(check, seen, known);
  const isOvertaken =
    seen.seenAt < plan.context.latestCheckAt ||
    known.some((other) => other && other.seenAt > seen.seenAt && isStoredBefore(seen, other));
  const look: Look = {
    check,
    seen,
    sha256: evidence?.backup?.sha256 ?? null,
    missing: evidence?.listing?.missing ?? [],
    isCurrent: isNewest && !isOvertaken,
  };

  const listed = { ...plan, recent: [{ checkId, verdict, at }, ...plan.recent].slice(0, recentVerdicts) };
  // An older backup that someone asked for does not show whether the plan's own checks work.
  const isRoutine = isNewest || named === null;
  if (verdict === 'cancelled' || verdict === 'infrastructure_error') {
    if (!isRoutine || !reason) return { state: listed, effects: [] };
    const noted = { ...listed, lastReason: { checkId, reason } };
    const counts = verdict === 'infrastructure_error' && !workersOffline;
    return counts ? noteNoVerdict(noted, { checkId, reason, at }) : { state: noted, effects: [] };
  }

  const judged = isRoutine ? noteVerdict({ ...listed, lastReason: null }) : { state: listed, effects: [] };
  const updated = takeListing(judged.state, look);
  const taken = reason ? takeFailure(updated, look, reason) : takePass(updated, look);
  const { state, effects } =
    evidence && !reason && look.isCurrent ? takeLostTables(taken, checkId, evidence) : taken;
  return { state, effects: [...judged.effects, ...effects, ...restateFailure(plan, state)] };
}

function takeLostTables({ state, effects }: PlanStep, checkId: string, evidence: Evidence): PlanStep {
  const lostTables = stillLost(state.lostTables, checkId, evidence);
  const news = evidence.lostTables ? [{ type: 'tablesLost', checkId } as const] : [];
  return { state: { ...state, lostTables }, effects: [...effects, ...news] };
}

/** Reminders must name the failed and the last good backup as they are now. The reporter raises no second alarm. */
function restateFailure(before: PlanRecord, after: PlanRecord): PlanStep['effects'] {
  const staysFailing = before.value === 'failing' && after.value === 'failing';
  const isSame = before.context.failure === after.context.failure && lastGood(before) === lastGood(after);
  return staysFailing && !isSame ? [{ type: 'announce', change: 'failing' }] : [];
}

/** The check whose evidence `comparisonOf` needs, if it needs any. */
export function baselineCheckOf(plan: PlanRecord): string[] {
  const { rows, checkId } = baselineOf(plan) ?? {};
  return checkId && rows !== undefined && rows >= fewestRowsCompared(plan.definition.assert) ? [checkId] : [];
}

/** What a check needs of its plan: what to compare with, and which backups to look for in the source. */
export function comparisonOf(
  plan: PlanRecord,
  evidenceByCheck = new Map<string, Evidence>(),
): Pick<CheckRecord, 'baseline' | 'lastPassCheckId' | 'knownBackups'> {
  const { definition, lastPass, olderFailure, context } = plan;
  const baseline = baselineOf(plan);
  const facts = evidenceByCheck.get(baseline?.checkId ?? '')?.facts;
  const tables = facts?.rows && baselineTables(facts, definition.assert);
  const passed = listPasses(plan).map(({ measures }) => measures.backupLocation);
  const locations = [...passed, context.failure?.location, olderFailure?.location];
  return {
    baseline: baseline && { ...baseline, ...tables },
    lastPassCheckId: lastPass?.checkId,
    knownBackups: [...new Set(locations.filter((location) => location !== undefined))],
  };
}

/** One that was stored without its origin is that of the last pass, unless someone has accepted a loss since. */
function baselineOf({ baseline, lastPass }: PlanRecord): Baseline | undefined {
  if (!baseline || !lastPass) return baseline ?? undefined;
  const checkId = baseline.rows === lastPass.measures.rows ? lastPass.checkId : undefined;
  return { ...timesOfPass(lastPass), checkId, ...baseline };
}

function takeListing(plan: PlanRecord, { check, seen, missing, isCurrent }: Look): PlanRecord {
  const { olderFailure } = plan;
  const totals = totalsOf(check);
  return {
    ...plan,
    ...keepPasses(markMissing(listPasses(plan), missing, seen.seenAt)),
    olderFailure: missing.some((location) => location === olderFailure?.location) ? undefined : olderFailure,
    latestTotals: isCurrent && (totals.rows ?? totals.files) !== undefined ? totals : plan.latestTotals,
  };
}

function takePass(plan: PlanRecord, look: Look): PlanStep {
  const { check, seen, sha256, isCurrent } = look;
  const { measures, context } = check;
  if (!measures) return { state: plan, effects: [] };

  const { id: checkId, since: at } = context;
  // A backup with no date of its own gets no younger by passing again.
  const passedBefore = listPasses(plan).find((pass) => sha256 !== null && pass.sha256 === sha256);
  const backupAt = provenTime(measures, at) ?? passedBefore?.backupAt ?? at;
  const pass = { checkId, at, backupAt, sha256, measures, seenAt: seen.seenAt };
  const passes = keepPasses(addPass(listPasses(plan), pass));

  const totals = totalsOf(check);
  const setsBaseline = passes.lastPass === pass && (isCurrent || !isEarlier(totals, plan.baseline ?? {}));
  const passed: PlanRecord = {
    ...plan,
    ...passes,
    baseline: setsBaseline ? totals : plan.baseline,
    olderFailure: plan.olderFailure?.location === seen.location ? undefined : plan.olderFailure,
  };
  return advance(healthMachine, passed, {
    type: 'PASSED',
    at,
    provenAt: passes.lastPass?.backupAt ?? backupAt,
    newestSeenAt: isCurrent ? seen.seenAt : undefined,
    endsFailure: isCurrent || outdatesFailure(plan, look),
  });
}

function takeFailure(plan: PlanRecord, look: Look, reason: Reason): PlanStep {
  const { check, seen, sha256, isCurrent } = look;
  const { id: checkId, since: at } = check.context;
  const failure: FailedBackup = { checkId, reason, backupAt: provenTime(check.measures, at), ...seen };

  const standing = failedSighting(plan.context.failure);
  if (isCurrent || (standing && isStoredBefore(standing, seen))) {
    const newestSeenAt = isCurrent ? seen.seenAt : undefined;
    const failed = { ...plan, ...keepPasses(markFailed(listPasses(plan), seen, sha256)) };
    return advance(healthMachine, failed, { type: 'FAILED', at, failure, newestSeenAt });
  }

  const isKnown = [standing, plan.olderFailure].some((other) => other && other.location === seen.location);
  const hasPassedSince = listPasses(plan)
    .map(sightingOfPass)
    .some(({ location, seenAt }) => location === seen.location && seenAt > seen.seenAt);
  if (isKnown || hasPassedSince || seen.location === undefined) return { state: plan, effects: [] };

  const passes = keepPasses(outlasting(listPasses(plan), seen));
  return advance(
    healthMachine,
    { ...plan, ...passes, olderFailure: failure },
    { type: 'OLDER_FAILED', at, provenAt: passes.lastPass?.backupAt ?? null },
  );
}

/** A pass that is not of the newest backup still ends the failure of itself, of an earlier one, or of one that is gone. */
function outdatesFailure({ context }: PlanRecord, { seen, missing }: Look): boolean {
  const failed = failedSighting(context.failure);
  if (!failed) return false;
  if (isStoredBefore(failed, seen) && failed.location !== seen.location) return true;

  const { location } = failed;
  const isSettled = location === undefined || location === seen.location || missing.includes(location);
  return isSettled && failed.seenAt <= seen.seenAt;
}

function failedSighting(failure: FailedBackup | null): Sighting | undefined {
  if (!failure) return undefined;
  const { location, storedAt, backupAt, seenAt = 0 } = failure;
  // A failure that was stored without its location still has its date.
  const place = location ?? (backupAt === null ? undefined : '');
  return { location: place, storedAt: storedAt ?? backupAt ?? undefined, seenAt };
}

function totalsOf({ measures, context }: CheckRecord): Baseline {
  const times = backupTimes(measures?.backupStoredAt, measures?.recoveryPoint ?? measures?.backupCreatedAt);
  return { rows: measures?.rows, files: measures?.files, checkId: context.id, ...times };
}
