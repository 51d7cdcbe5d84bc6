import { timestamp } from '../units.ts';
import type { Report } from './report.ts';

/** The first and the last day that a report covers, in UTC. A period ends before its `to`, which may be a midnight. */
export function daysCovered({ from, to }: Pick<Report, 'from' | 'to'>): [first: string, last: string] {
  const end = Math.max(Date.parse(from), Date.parse(to) - 1);
  return [from.slice(0, 10), timestamp(end).slice(0, 10)];
}
