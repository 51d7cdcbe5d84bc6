// The first release recorded no history. This works it out from what that release did store, once, and records it.
import { createHash } from 'node:crypto';
import { entryId, evidenceRows, type Reader } from '@restoreproof/service-kit/state';
import { isVerdict } from '@restoreproof/workflows/api';
import {
  type CheckRecord,
  type HistoryRow,
  type PlanSpan,
  staleAfterMs,
} from '@restoreproof/workflows/records';
import type { SchedulerStore } from '../state/store.ts';
import { changes, index, markers, planHistory } from '../state/tables.ts';
import { batches, checksCreatedIn, type History, historyOf, planNames } from './history.ts';
import { replay, type Trace } from './replay.ts';

const lifeEvents: Record<string, 'created' | 'removed'> = {
  'plan.create': 'created',
  'plan.remove': 'removed',
};

/** Adds only what lies before a plan's history, so it changes nothing that an earlier report has said. */
export async function deriveHistory(
  store: SchedulerStore,
  project: string,
  keptSince: number,
): Promise<void> {
  const rows = store.read(project);
  if (await rows.get(markers, 'history-derived')) return;

  const now = store.clockAndIds.now();
  const logged = await loggedLives(rows);
  for (const name of new Set([...(await planNames(rows, index.checksByPlan)), ...logged.keys()])) {
    const spans = await deriveSpans(rows, name, logged.get(name) ?? [], { now, keptSince });
    const kept = spans.filter(({ from, to }) => from < to && to > keptSince).map(withStableId);
    if (kept.length === 0) continue;
    await store.transact(project, async (tx) => {
      await tx.getMany(planHistory, kept.map(planHistory.id));
      for (const span of kept) tx.put(planHistory, span);
    });
  }
  // A mistyped project must not come into being.
  if (logged.size === 0 && (await rows.count(index.checks, {})) === 0) return;
  await store.transact(project, async (tx) => tx.put(markers, { name: 'history-derived', value: now }));
}

/** An import may have brought checks from before a plan's history. */
export function deriveAgain(store: SchedulerStore, project: string): Promise<void> {
  return store.transact(project, async (tx) => tx.delete(markers, 'history-derived'));
}

/** Two reports at once derive the same rows. */
function withStableId(span: PlanSpan): HistoryRow {
  const identity = JSON.stringify([span.plan, span.from, 'health' in span]);
  return { ...span, id: createHash('sha256').update(identity).digest('hex').slice(0, 20) };
}

async function deriveSpans(
  rows: Reader,
  name: string,
  logged: Trace[],
  { now, keptSince }: { now: number; keptSince: number },
): Promise<PlanSpan[]> {
  const history = await historyOf(rows, name, now);
  const [health, defined] = [history.health[0], history.definitions[0]];
  const until = health && defined ? Math.max(health.from, defined.from) : null;

  const checks = await checksCreatedIn(rows, name, { from: 0, to: until ?? now });
  const traces = [...logged, ...recordedTraces(history), ...(await checkTraces(rows, checks))];
  const from = knownSince(traces, keptSince);
  return replay(
    name,
    traces.filter(({ at }) => at <= (until ?? now)),
    until,
  ).map((span) => ({
    ...span,
    from: 'health' in span ? Math.max(span.from, from) : span.from,
    to: Math.min(span.to, ('health' in span ? health : defined)?.from ?? now),
  }));
}

/** When plans were added and removed, by the name that they have now. */
async function loggedLives(rows: Reader): Promise<Map<string, Trace[]>> {
  const lives = new Map<string, Trace[]>();
  const entries = await rows.range(index.changes, { limit: Number.MAX_SAFE_INTEGER });
  for (const batch of batches(entries, 500)) {
    for (const { action, subject, at, fields } of await rows.getMany(changes, batch.map(entryId))) {
      const formerName = action === 'plan.update' && fields?.find(({ field }) => field === 'name')?.from;
      if (typeof formerName === 'string') {
        lives.set(subject, lives.get(formerName) ?? []);
        lives.delete(formerName);
      }
      // An entry with fields comes from a release that recorded the history too.
      const type = lifeEvents[action];
      if (type && !fields) lives.set(subject, [...(lives.get(subject) ?? []), { type, at: Date.parse(at) }]);
    }
  }
  return lives;
}

function recordedTraces({ definitions: [first] }: History): Trace[] {
  if (!first) return [];
  return [
    { type: 'created', at: first.createdAt },
    { type: 'defined', at: first.from, definition: first.definition },
  ];
}

async function checkTraces(rows: Reader, checks: CheckRecord[]): Promise<Trace[]> {
  const traces: Trace[] = [];
  for (const check of checks) {
    const { value, context, measures } = check;
    traces.push({ type: 'defined', at: context.createdAt, definition: context.plan });
    if (!isVerdict(value)) continue;
    // Only a backup with no date is known by its digest.
    const row = measures && !measures.backupCreatedAt ? await rows.get(evidenceRows, context.id) : undefined;
    traces.push({ type: 'verdict', at: context.since, check, evidence: row?.evidence });
  }
  return traces;
}

/** A pass that retention has removed may still have proved the plan, until the next verdict or until it was too old. */
function knownSince(traces: Trace[], keptSince: number): number {
  if (traces.every(({ at }) => at >= keptSince)) return 0;

  const verdicts = traces.filter((trace) => trace.type === 'verdict');
  const first = verdicts.find(({ check }) => check.value === 'passed' || check.value === 'failed');
  if (!first) return keptSince;
  return Math.min(first.at, keptSince + (staleAfterMs(first.check.context.plan) ?? Infinity));
}
