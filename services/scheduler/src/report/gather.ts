import type { Reader } from '@restoreproof/service-kit/state';
import { entryId, evidenceRows, sortableTime, startingWith } from '@restoreproof/service-kit/state';
import type { PlanReport, Report, ReportQuery } from '@restoreproof/workflows/api';
import { isVerdict } from '@restoreproof/workflows/api';
import type { CheckRecord } from '@restoreproof/workflows/records';
import { staleAfterMs } from '@restoreproof/workflows/records';
import { timestamp } from '@restoreproof/workflows/units';
import { mustGet } from '../engine/lookup.ts';
import { Refusal } from '../engine/refusal.ts';
import { checks, index, plans } from '../state/tables.ts';
import { type Period, ProofReplay } from './proof.ts';
import { Tally } from './tally.ts';

const dayMs = 86_400_000;
const maxChecks = 100_000;
const everything = Number.MAX_SAFE_INTEGER;

export async function gatherReport(
  rows: Reader,
  query: ReportQuery,
  now: number,
  retentionMs: number,
): Promise<Report> {
  const keptSince = Math.max(0, now - retentionMs);
  const period = periodOf(query, now, keptSince);
  await requireFewEnough(rows, period, query.plan);

  const names = await planNames(rows);
  if (query.plan && !names.includes(query.plan)) await mustGet(rows, plans, query.plan);

  const reports: PlanReport[] = [];
  for (const name of query.plan ? [query.plan] : names) {
    const report = await planReport(rows, name, period, keptSince);
    if (report) reports.push(report);
  }
  const { from, to } = period;
  return {
    project: rows.project,
    from: timestamp(from),
    to: timestamp(to),
    createdAt: timestamp(now),
    plans: reports,
  };
}

function periodOf(query: ReportQuery, now: number, keptSince: number): Period {
  const end = query.to ? Date.parse(query.to) + (query.to.includes('T') ? 0 : dayMs) : now;
  const to = Math.min(end, now);
  const from = query.from ? Date.parse(query.from) : to - 30 * dayMs;
  if (from >= to)
    throw new Refusal('invalid', 'The period is empty: `from` must be before `to`, and in the past.');

  // Time whose checks are gone would show as a gap.
  if (to <= keptSince) {
    throw new Refusal(
      'invalid',
      `Checks are kept only since ${timestamp(keptSince)}. Choose a later period.`,
    );
  }
  return { from: Math.max(from, keptSince), to };
}

async function requireFewEnough(rows: Reader, { from, to }: Period, plan: string | undefined): Promise<void> {
  const at = (time: number) => (plan ? `${plan} ${sortableTime(time)}` : sortableTime(time));
  const count = await rows.count(plan ? index.checksByPlan : index.checks, {
    after: at(from),
    before: at(to),
  });
  if (count <= maxChecks) return;
  throw new Refusal(
    'invalid',
    `The period has ${count} checks, and a report takes ${maxChecks} at most. Choose a shorter one, or one plan.`,
  );
}

/** Those that exist, and those that were removed and have left checks. */
async function planNames(rows: Reader): Promise<string[]> {
  const names = new Set((await rows.range(index.plansByHealth, { limit: everything })).map(entryId));
  let after: string | undefined;
  for (;;) {
    const [entry] = await rows.range(index.checksByPlan, { after, limit: 1 });
    if (!entry) return [...names].sort();
    const name = entry.slice(0, entry.indexOf(' '));
    names.add(name);
    after = startingWith(name).before;
  }
}

async function planReport(
  rows: Reader,
  name: string,
  period: Period,
  keptSince: number,
): Promise<PlanReport | undefined> {
  const plan = await rows.get(plans, name);
  const history = await finishedChecks(rows, name, period, (plan && staleAfterMs(plan.definition)) ?? 0);
  const [first] = history;
  const definition = first?.context.plan ?? plan?.definition;
  if (!definition) return undefined;

  // A removed plan is known only by its checks.
  const createdAt = Math.min(plan?.context.createdAt ?? Infinity, first?.context.createdAt ?? Infinity);
  const from = Math.max(period.from, createdAt < keptSince ? knownSince(history, keptSince) : createdAt);
  const to = plan ? period.to : await endOfRemoved(rows, name, history, period);
  if (from >= to) return undefined;

  const replay = new ProofReplay(definition, createdAt);
  const tally = new Tally(history.at(-1)?.context.plan ?? definition);
  const redefineBy = (time: number) => {
    if (plan && plan.updatedAt <= time) replay.redefine(plan.definition, plan.updatedAt);
  };

  for await (const [check, evidence] of withEvidence(rows, history)) {
    const { value: verdict, context } = check;
    // Earlier definitions are known only from the checks that ran under them.
    if (context.since < (plan?.updatedAt ?? Infinity)) replay.redefine(context.plan, context.createdAt);
    redefineBy(context.since);
    replay.verdict(check, evidence);
    if (isVerdict(verdict) && context.since >= from) tally.add(check, verdict, evidence);
  }
  redefineBy(to);

  const gaps = replay.gapsIn({ from, to });
  const gapMs = gaps.reduce((sum, gap) => sum + Date.parse(gap.to) - Date.parse(gap.from), 0);
  return {
    plan: name,
    description: (plan?.definition ?? definition).description ?? null,
    removed: !plan,
    from: timestamp(from),
    to: timestamp(to),
    provenFraction: 1 - gapMs / (to - from),
    gaps,
    ...tally.totals(),
  };
}

/** A pass that retention has removed may still have proved the plan, until the next verdict or until it was too old. */
function knownSince(history: CheckRecord[], keptSince: number): number {
  const first = history.find(({ value }) => value === 'passed' || value === 'failed');
  if (!first) return keptSince;
  return Math.min(first.context.since, keptSince + (staleAfterMs(first.context.plan) ?? Infinity));
}

async function endOfRemoved(
  rows: Reader,
  name: string,
  history: CheckRecord[],
  { to }: Period,
): Promise<number> {
  const later = await rows.count(index.checksByPlan, {
    ...startingWith(name),
    after: `${name} ${sortableTime(to)}`,
  });
  return later > 0 ? to : (history.at(-1)?.context.since ?? 0);
}

/** The period's checks, and enough before them to know the health with which it began. In the order of their verdicts. */
async function finishedChecks(
  rows: Reader,
  name: string,
  { from, to }: Period,
  staleMs: number,
): Promise<CheckRecord[]> {
  const passes = `${name} passed`;
  const [lastOldPass] = await rows.range(index.checksByPlanAndStatus, {
    ...startingWith(passes),
    before: `${passes} ${sortableTime(Math.max(0, from - staleMs - dayMs))}`,
    descending: true,
    limit: 1,
  });
  const since = lastOldPass?.split(' ')[2] ?? '';
  const range = { after: `${name} ${since}`, before: `${name} ${sortableTime(to)}`, limit: everything };

  const finished: CheckRecord[] = [];
  for (const entries of batches(await rows.range(index.checksByPlan, range), 500)) {
    const found = await rows.getMany(checks, entries.map(entryId));
    finished.push(...found.filter((check) => isVerdict(check.value) && check.context.since <= to));
  }
  return finished.sort((a, b) => a.context.since - b.context.since);
}

async function* withEvidence(rows: Reader, history: CheckRecord[]) {
  for (const batch of batches(history, 25)) {
    const ids = batch.filter(({ measures }) => measures).map(({ context }) => context.id);
    const found = new Map((await rows.getMany(evidenceRows, ids)).map((row) => [row.checkId, row.evidence]));
    for (const check of batch) yield [check, found.get(check.context.id)] as const;
  }
}

function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}
