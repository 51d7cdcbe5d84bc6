/** The furthest that a wall clock runs ahead of UTC. */
const maxZoneOffsetMs = 14 * 3_600_000;

interface Times {
  /** The timestamp inside the backup. Without a zone, it was read as UTC. */
  own: number;
  zoneUnknown?: boolean;
  /** When the source says that it was written. Copying a backup renews this. */
  stored: number | undefined;
  now: number;
}

export function backupTime({ own, zoneUnknown, stored, now }: Times): number | undefined {
  if (!(own > 0)) return stored;
  // No backup is stored before it is made, so its clock was east of Greenwich.
  const isAheadByZone =
    zoneUnknown && stored !== undefined && own > stored && own - stored <= maxZoneOffsetMs;
  if (isAheadByZone) return stored;
  // A time in the future would keep an old backup fresh for good.
  return own > now ? stored : own;
}
