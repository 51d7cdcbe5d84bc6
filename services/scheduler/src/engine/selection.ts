// Finds plans by name, label and health from indexes alone, since a project may have tens of thousands.
import { entryId, type Rows, startingWith } from '@restoreproof/service-kit/state';
import { isGlob, nameMatcher, type PlanSelector } from '@restoreproof/workflows/api';
import type { Labels } from '@restoreproof/workflows/schemas';
import { healthKey, index, plans } from '../state/tables.ts';
import { mustGet } from './lookup.ts';
import { Refusal } from './refusal.ts';

const everything = { limit: Number.MAX_SAFE_INTEGER };

export function exactNames({ names = [] }: PlanSelector): string[] {
  return names.filter((name) => !isGlob(name));
}

/** The selected plans' entries in the index by health, worst first. A name that no plan has selects nothing. */
export async function matchingEntries(rows: Rows, { names, labels = {}, health }: PlanSelector) {
  const keys = health && [...new Set(health.map((one) => healthKey[one]))].sort();
  const ranges = keys?.map(startingWith) ?? [{}];
  const entries = await Promise.all(
    ranges.map((range) => rows.range(index.plansByHealth, { ...range, ...everything })),
  );

  const hasName = names ? nameMatcher(names) : () => true;
  const hasLabels = await labelMatcher(rows, labels);
  return entries.flat().filter((entry) => hasName(entryId(entry)) && hasLabels(entryId(entry)));
}

async function labelMatcher(rows: Rows, labels: Labels): Promise<(name: string) => boolean> {
  const wanted = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  if (wanted.length === 0) return () => true;

  const labelled = (await rows.range(index.plansByLabels, everything)).filter((entry) => {
    const present = entry.slice(0, entry.indexOf(' ')).split(',');
    return wanted.every((label) => present.includes(label));
  });
  const names = new Set(labelled.map(entryId));
  return (name) => names.has(name);
}

/** Refuses a mistyped name, which would otherwise leave one plan out in silence. */
export async function requireNamedPlans(rows: Rows, selector: PlanSelector): Promise<void> {
  for (const name of exactNames(selector)) await mustGet(rows, plans, name);
}

/** The names of the plans that a request acts on, which are one at least. `reach` is a token's limit. */
export async function selectPlans(
  rows: Rows,
  selector: PlanSelector,
  reach: string[] | null = null,
): Promise<string[]> {
  await requireNamedPlans(rows, selector);
  const matching = (await matchingEntries(rows, selector)).map(entryId);
  const names = reach ? matching.filter((name) => reach.includes(name)) : matching;
  if (names.length > 0) return names.sort();
  throw new Refusal(
    'not-found',
    `No plan of project ${rows.project} matches, so nothing was done. \`restoreproof plans\` lists those it has.`,
  );
}
