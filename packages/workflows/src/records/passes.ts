// The passes that a plan's proof rests on: that of its newest good backup, and one to fall back on.
import { z } from 'zod';
import { measuresSchema } from '../api/check.ts';
import { type BackupTimes, isEarlier } from '../backup-order.ts';
import { idSchema } from '../schemas/names.ts';
import type { Sighting } from './sighting.ts';

export const passSchema = z.object({
  checkId: idSchema,
  at: z.number(),
  /** Its `provenTime`. */
  backupAt: z.number(),
  sha256: z.string().nullable(),
  measures: measuresSchema,
  seenAt: z.number().optional(),
  /** A later listing of the source did not have the backup. */
  missing: z.literal(true).optional(),
  /** The very same backup has failed since. */
  overturned: z.literal(true).optional(),
});

export type Pass = z.infer<typeof passSchema>;

export interface Passes {
  lastPass: Pass | null;
  earlierPass?: Pass | undefined;
}

export function sightingOfPass({ at, backupAt, measures, seenAt }: Pass): Sighting {
  const { backupLocation: location, backupStoredAt } = measures;
  return { location, storedAt: backupStoredAt ? Date.parse(backupStoredAt) : backupAt, seenAt: seenAt ?? at };
}

export function timesOfPass(pass: Pass): BackupTimes {
  return { storedAt: sightingOfPass(pass).storedAt, madeAt: pass.backupAt };
}

/** Newest backup first. */
export function listPasses({ lastPass, earlierPass }: Passes): Pass[] {
  return [lastPass, earlierPass].filter((pass) => pass != null);
}

export function keepPasses([lastPass, earlierPass]: Pass[]): Passes {
  return { lastPass: lastPass ?? null, earlierPass };
}

/** A listing from before a pass says nothing of it. */
export function markMissing(passes: Pass[], locations: string[], seenAt: number): Pass[] {
  return passes.map((pass) => {
    const seen = sightingOfPass(pass);
    const isMissing = locations.some((location) => location === seen.location) && seen.seenAt <= seenAt;
    return isMissing ? { ...pass, missing: true } : pass;
  });
}

/** The newest backup has failed. What passed at its location was either the same backup, or has been overwritten. */
export function markFailed(passes: Pass[], failed: Sighting, sha256: string | null): Pass[] {
  return passes.map((pass) => {
    if (failed.location === undefined || pass.measures.backupLocation !== failed.location) return pass;
    // A base that logs follow is never overwritten.
    return pass.measures.recoveryPoint || (sha256 !== null && sha256 === pass.sha256)
      ? { ...pass, overturned: true }
      : { ...pass, missing: true };
  });
}

/** Those that still prove something after a later look at one backup. */
export function outlasting(passes: Pass[], later: Sighting): Pass[] {
  return passes.filter((pass) => {
    const { location, seenAt } = sightingOfPass(pass);
    const isSuperseded = location !== undefined && location === later.location && seenAt <= later.seenAt;
    return !pass.missing && !pass.overturned && !isSuperseded;
  });
}

export function addPass(passes: Pass[], added: Pass): Pass[] {
  const seen = sightingOfPass(added);
  const others = outlasting(passes, seen);
  const hasLaterLook = others.some((pass) => seen.location && pass.measures.backupLocation === seen.location);
  if (hasLaterLook) return others;

  const place = others.findIndex((pass) => !isEarlier(timesOfPass(added), timesOfPass(pass)));
  return others.toSpliced(place === -1 ? others.length : place, 0, added);
}

/** The pass to recover from: of a backup that is still there, if there is one. */
export function lastGood(passes: Passes): Pass | undefined {
  const good = listPasses(passes).filter(({ overturned }) => !overturned);
  return good.find(({ missing }) => !missing) ?? good[0];
}
