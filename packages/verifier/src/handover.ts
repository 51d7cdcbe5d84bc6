import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { EngineName, Format } from '@restoreproof/workflows/catalogue';
import type { Reason } from '@restoreproof/workflows/schemas';
import type { Findings } from './evidence.ts';
import type { Replay } from './logs.ts';

/** A backup that is ready to recover. Paths are relative to the scratch folder, which the sandbox moves. */
export interface Fetched {
  engine: EngineName;
  format: Format;
  base: string;
  /** The parts of its log, in order. */
  logs: string[];
  /** For an incremental base, those that it builds on, the full one first. */
  ancestors?: string[];
  /** Set where there is an archive of logs. They are not in the scratch folder, and come as they are asked for. */
  replay?: Replay | undefined;
  /** For files, the databases among them. The one that is nearest the top comes first. */
  databases?: FetchedDatabase[] | undefined;
}

export interface FetchedDatabase extends Fetched {
  /** Its path among the files. */
  name: string;
}

/** What fetching leaves in the scratch folder for restoring. */
export type Handover = { startedAt: number; findings: Findings } & (
  | { fetched: Fetched }
  | { failure: Reason }
);

/** Where a recovery with a destination leaves the finished data, in the scratch folder. */
export const finishedFolder = 'finished';

const fileName = 'handover.json';

export async function writeHandover(scratch: string, handover: Handover): Promise<void> {
  const file = join(scratch, fileName);
  await writeFile(`${file}.partial`, JSON.stringify(handover));
  await rename(`${file}.partial`, file);
}

export function hasHandover(scratch: string): boolean {
  return existsSync(join(scratch, fileName));
}

export async function readHandover(scratch: string): Promise<Handover> {
  return JSON.parse(await readFile(join(scratch, fileName), 'utf8'));
}
