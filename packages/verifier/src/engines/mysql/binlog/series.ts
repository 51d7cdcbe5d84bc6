// The files of an archive, as the numbered series that each server wrote.
import { posix } from 'node:path';
import { peek } from '../../../bytes.ts';
import type { LogPart, LogReader } from '../../../logs.ts';
import { isPartial } from '../../../names.ts';
import { Problem } from '../../../problem.ts';
import { bytesIn } from './events.ts';
import { type Head, readHead } from './head.ts';
import { partName } from './names.ts';

export interface Log extends LogPart {
  /** As the server called it. */
  name: string;
  number: number;
}

export interface Series {
  /** Its folder in the archive, and what its names start with. */
  key: string;
  /** In order. */
  logs: Log[];
}

export function seriesIn(parts: LogPart[]): Series[] {
  const logs = parts.flatMap((part) => {
    const { name, stem, digits } = partName(posix.basename(part.path)) ?? {};
    return name ? { ...part, name, stem, number: Number(digits) } : [];
  });
  // Of two copies, a finished one counts, and then the later.
  logs.sort(
    (a, b) => a.number - b.number || +isPartial(b.path) - +isPartial(a.path) || a.storedAt - b.storedAt,
  );

  const all: Series[] = [];
  for (const [stem, named = []] of Object.entries(Object.groupBy(logs, ({ stem = '' }) => stem))) {
    const folders = Map.groupBy(named, ({ path }) => posix.dirname(path));
    const groups = areDays(folders) ? new Map([['', named]]) : folders;
    for (const [folder, members] of groups) {
      const byNumber = new Map(members.map((log) => [log.number, log]));
      all.push({ key: posix.join(folder, stem), logs: [...byNumber.values()] });
    }
  }
  return all;
}

/** Folders whose numbers follow one another hold one server's logs, and those that overlap hold several servers'. */
function areDays(folders: Map<string, Log[]>): boolean {
  const groups = [...folders.values()];
  return groups.every((logs, index) => (logs[0]?.number ?? 0) >= (groups[index - 1]?.at(-1)?.number ?? 0));
}

/** The name of the log that is `distance` after this one. */
export function nameAfter({ name, number }: Pick<Log, 'name' | 'number'>, distance = 1): string {
  return name.replace(/\d+$/, (digits) => String(number + distance).padStart(digits.length, '0'));
}

export type Heads = (log: Log) => Promise<Head | undefined>;

export function isDamage(error: unknown): error is Problem {
  return error instanceof Problem && (error.code === 'backup_truncated' || error.code === 'backup_corrupt');
}

/** Reads no more than the start of each, and that once. */
export function headsOf({ read }: Pick<LogReader, 'read'>): Heads {
  const known = new Map<string, Head | undefined>();
  return async ({ path, name, storedAt }) => {
    const key = `${storedAt} ${path}`;
    if (known.has(key)) return known.get(key);
    try {
      const { head, close } = await peek(read(path, { isUnfinished: true }));
      await close();
      known.set(key, readHead(bytesIn(head), name));
    } catch (error) {
      if (!isDamage(error)) throw error;
    }
    return known.get(key);
  };
}
