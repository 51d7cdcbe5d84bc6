// What a check saw of its plan's source: which backup, when, and whether it was the newest.
import type { Measures } from '../api/check.ts';
import type { Evidence } from '../schemas/evidence.ts';
import type { CheckRecord } from './check.ts';

export interface Sighting {
  /** Missing when no backup was found. */
  location?: string | undefined;
  storedAt?: number | undefined;
  /** When the source was listed. Checks finish in any order, so this is what orders them. */
  seenAt: number;
}

/**
 * The time up to which a check's evidence proves that data can be had back. Staleness counts from it.
 * Null when the backup has no date.
 */
export function provenTime(measures: Measures | undefined, finishedAt: number): number | null {
  const time = measures?.recoveryPoint ?? measures?.backupCreatedAt;
  // A backup from the future must not keep a plan fresh until then.
  return time ? Math.min(Date.parse(time), finishedAt) : null;
}

export function sightingOf(check: CheckRecord, evidence: Evidence | undefined): Sighting {
  const { context, measures, executions } = check;
  const reservedAt = executions.at(-1)?.context.reservedAt ?? context.createdAt;
  const listedAt = evidence?.listing ? Date.parse(evidence.listing.at) : reservedAt;
  const storedAt = measures?.backupStoredAt ?? measures?.backupCreatedAt;
  return {
    location: measures?.backupLocation,
    storedAt: storedAt ? Date.parse(storedAt) : undefined,
    // The worker's clock is believed only within the attempt.
    seenAt: Math.min(Math.max(listedAt, reservedAt), context.since),
  };
}

/** In the order by which a source's newest is chosen. False when either has no date. */
export function isStoredBefore(backup: Sighting, other: Sighting | undefined): boolean {
  if (backup.storedAt === undefined || other?.storedAt === undefined) return false;
  if (backup.storedAt !== other.storedAt) return backup.storedAt < other.storedAt;
  return (backup.location ?? '') < (other.location ?? '');
}

/** The request named a backup that is not there, which says nothing about those that are. */
export function namesNoBackup({ context, measures }: CheckRecord): boolean {
  const code = context.reason?.code;
  // A worker that does not report its listing cannot tell a wrong name from an empty source.
  const isUnlisted = context.backup !== null && measures?.newerBackups === undefined;
  return code === 'backup_not_found' || (code === 'no_backup' && isUnlisted);
}

/** `known` stands in for the source where the worker does not report its listing. */
export function sawNewest(check: CheckRecord, seen: Sighting, known: (Sighting | undefined)[]): boolean {
  const { context, measures } = check;
  if (measures?.newerBackups !== undefined) return measures.newerBackups === 0;

  const askedForNewest = context.backup === null && typeof context.plan.source.pick !== 'object';
  return askedForNewest || !known.some((other) => isStoredBefore(seen, other));
}
