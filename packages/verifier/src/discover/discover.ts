// The first stage: which backup is meant, and what it is. It reads, and copies nothing.
import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { timestamp } from '@restoreproof/workflows/units';
import { type Chunks, tap } from '../bytes.ts';
import type { Content, Entry } from '../containers/content.ts';
import { engineNamed } from '../engines/registry.ts';
import type { Findings } from '../evidence.ts';
import { innerPath } from '../names.ts';
import { Problem } from '../problem.ts';
import type { ProgressMeter } from '../progress.ts';
import { listBackups } from '../sources/registry.ts';
import type { Backup } from '../sources/source.ts';
import type { Workspace } from '../workspace.ts';
import { type Identified, identify } from './identify.ts';
import { newestFirst, pickBackup } from './pick.ts';
import { choosePointInTime, type PointInTime } from './point-in-time.ts';

export { discoverMembers, type Members } from './members.ts';
export { probeSource } from './probe.ts';
export { discoverSeries, type Series, type SeriesListing } from './series.ts';
export type { Identified };
export { listBackups, newestFirst, pickBackup };

export type Discovered = Identified & {
  /** A file that is still being written looks truncated, so what this throws outranks any other problem. */
  checkUnchanged(): Promise<void>;
  /** Where there are archived logs. */
  pointInTime?: PointInTime | undefined;
};

interface Options {
  workspace: Workspace;
  findings: Findings;
  meter: ProgressMeter;
}

type Description = NonNullable<Evidence['backup']>;

export async function discover(task: Task, options: Options): Promise<Discovered> {
  const { workspace, findings } = options;
  const { backup, pointInTime } = await chooseBackup(task, options);
  const description: Description = {
    location: backup.location.slice(0, 4096),
    format: null,
    bytes: backup.bytes ?? null,
    sha256: null,
    createdAt: backup.createdAt === undefined ? null : timestamp(backup.createdAt),
    storedAt: backup.createdAt === undefined ? undefined : timestamp(backup.createdAt),
  };
  findings.backup = description;

  const content = await backup.open();
  const checkUnchanged = async () => content.checkUnchanged?.();
  try {
    const identified = await identify(metered(content, description, options), {
      engine: task.engine,
      workspace,
      inside: innerPath(task.source.inside ?? ''),
      containers: [],
      wantsOne: task.durable === true || pointInTime !== undefined,
      onRead: (sha256, bytes) => Object.assign(description, { sha256, bytes }),
    });
    description.format = [identified.format, ...identified.containers].join('+').slice(0, 100);
    if (pointInTime) requireReplayable(identified);
    return { ...identified, checkUnchanged, pointInTime };
  } catch (error) {
    await checkUnchanged();
    throw error;
  }
}

function requireReplayable({ engine, format }: Identified): void {
  if (engineNamed(engine).logFormat?.bases.includes(format)) return;
  throw new Problem(
    'format_unsupported',
    `Logs cannot be replayed on top of a backup in the format ${format}.`,
    'Point the source at a backup that its logs can follow, or leave out `logs` and --logs.',
  );
}

/** Notes in the findings how the backup stands among the others, which decides what its verdict means for a plan. */
async function chooseBackup(task: Task, { workspace, findings }: Options) {
  const at = timestamp(Date.now());
  const listingOf = (backups: Backup[]) => {
    const held = new Set(backups.map(({ location }) => location.slice(0, 4096)));
    const missing = task.knownBackups?.filter((location) => !held.has(location)) ?? [];
    return { at, newer: 0, ...(missing.length > 0 && { missing }) };
  };

  const backups = await listBackups(task.source, workspace).catch((error) => {
    // A bucket or a repository that does not exist holds nothing.
    if (error instanceof Problem && error.code === 'no_backup') findings.listing = listingOf([]);
    throw error;
  });
  findings.listing = listingOf(backups);
  const ordered = newestFirst(backups);
  const picked = pickBackup(backups, task, Date.now());
  const pointInTime = await choosePointInTime(task, ordered, picked, workspace);
  findings.listing.newer = pointInTime?.newer ?? ordered.indexOf(picked);
  return { backup: pointInTime?.backup ?? picked, pointInTime };
}

/** The same content, whose reading shows as progress, and ends when the check does. */
function metered(content: Content, description: Description, { workspace, meter }: Options): Content {
  const watched = (chunks: Chunks) =>
    tap(chunks, (chunk) => {
      workspace.signal.throwIfAborted();
      meter.advance(chunk.length);
    });

  if (content.kind === 'file') {
    const read = () => {
      meter.begin('fetch', description.bytes ?? undefined);
      return watched(content.read());
    };
    return { ...content, read };
  }

  const tree = content;
  let mostRead = 0;
  async function* entries(within: string): AsyncIterable<Entry> {
    let bytes = 0;
    const count = (chunk: Buffer) => {
      bytes += chunk.length;
    };
    for await (const entry of tree.entries(within)) {
      yield entry.type === 'file' ? { ...entry, read: () => tap(watched(entry.read()), count) } : entry;
    }
    // A later pass may read just a part.
    mostRead = Math.max(bytes, mostRead);
    description.bytes = mostRead || null;
  }
  return { ...tree, entries };
}
