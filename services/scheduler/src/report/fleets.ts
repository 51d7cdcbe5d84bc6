// How much of each fleet was covered at the end of a period.
import type { FleetCoverage, PlanReport } from '@restoreproof/workflows/api';
import type { History } from './history.ts';

export type Standing = 'proven' | 'failing' | 'stale' | 'neverChecked' | 'retired';

export function standingOf(report: PlanReport, { health, plan }: History, end: number): Standing {
  const until = health.filter(({ from }) => from < end);
  const last = until.at(-1);
  if (!last || last.to < end) return 'retired';
  if (last.health === 'proven' || last.health === 'failing') return last.health;

  const wasJudged =
    report.verdicts.passed + report.verdicts.failed > 0 ||
    (plan?.lastPass?.at ?? Infinity) < end ||
    until.some((span) => span.health === 'proven' || span.health === 'failing');
  return wasJudged ? 'stale' : 'neverChecked';
}

/** `fleet` is the report of the fleet's own plan, whose checks are its discoveries. */
export function fleetCoverage(fleet: PlanReport, members: Standing[]): FleetCoverage {
  const count = (wanted: Standing) => members.filter((standing) => standing === wanted).length;
  return {
    fleet: fleet.plan,
    found: members.length - count('retired'),
    proven: count('proven'),
    failing: count('failing'),
    stale: count('stale'),
    neverChecked: count('neverChecked'),
    retired: count('retired'),
    discoveryGaps: fleet.gaps,
    definitions: fleet.definitions,
  };
}
