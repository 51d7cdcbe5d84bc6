// Which of two backups came first. The scheduler and the verifier must agree on it.

/** In milliseconds. Either may be unknown. */
export interface BackupTimes {
  /** When its source received it, which is how a source's newest is chosen. */
  storedAt?: number | undefined;
  /** When it was made, which a copy does not renew. With logs, the point that it was recovered to. */
  madeAt?: number | undefined;
}

/** By either clock: neither a late copy of an old backup nor one with a wrong date inside counts as later. */
export function isEarlier(backup: BackupTimes, other: BackupTimes): boolean {
  const byClock = (clock: keyof BackupTimes) => (backup[clock] ?? Infinity) < (other[clock] ?? -Infinity);
  return byClock('storedAt') || byClock('madeAt');
}

/** Takes the timestamps as the evidence gives them. */
export function backupTimes(storedAt?: string | null, createdAt?: string | null): BackupTimes {
  return {
    storedAt: storedAt ? Date.parse(storedAt) : undefined,
    madeAt: createdAt ? Date.parse(createdAt) : undefined,
  };
}
