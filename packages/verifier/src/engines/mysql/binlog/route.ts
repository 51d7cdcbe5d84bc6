// Which logs lead on from a backup. After a failover, they are those of one server and then another's.
import type { LogArchive } from '../../engine.ts';
import { openBytes } from './events.ts';
import { GtidSet, isInDomain } from './gtids.ts';
import type { Head } from './head.ts';
import { partName } from './names.ts';
import type { Position } from './position.ts';
import { type Heads, isDamage, type Log, type Series } from './series.ts';
import { transactionsIn } from './transactions.ts';

export interface Leg {
  series: Series;
  /** The transactions that came before its oldest log. Once they are there, it can be followed. */
  needs: GtidSet;
  /** It names no server that the backup knows, but its numbers go on from the backup's. */
  isSuccessor: boolean;
}

/** The backup's own series, and then those of servers that took over from it. */
export async function routeFrom(position: Position, all: Series[], headOf: Heads): Promise<Leg[]> {
  const stem = partName(position.file?.name ?? '')?.stem;
  const named = all.filter(({ logs: [log] }) => partName(log?.name ?? '')?.stem === stem);
  const { gtids } = position;
  const asOnlyLeg = (series: Series) => ({ series, needs: new GtidSet(), isSuccessor: false });
  if (gtids.isEmpty) return named.map(asOnlyLeg);
  if (all.length === 1) return all.map(asOnlyLeg);

  const kin = [];
  for (const series of all) {
    const { mentions, carriesOn, ...rest } = await describe(series, headOf);
    const isSuccessor = carriesOn(gtids);
    if (isSuccessor || mentions.sharesWriterWith(gtids)) kin.push({ series, isSuccessor, ...rest });
  }
  // Where none is kin, the replay says what is wrong with the likeliest.
  if (kin.length === 0) return [...named, ...all].slice(0, 1).map(asOnlyLeg);

  // Servers that replicate have different ids. Another series with the same one is another database, or a later name.
  const own = kin.find(({ series }) => named.includes(series));
  return kin
    .filter((leg) => leg === own || leg.serverId !== own?.serverId || leg.needs.covers(gtids))
    .sort((a, b) => a.lastOpened - b.lastOpened);
}

/** The server that committed last is the primary. Only its logs' ends show that, so they pass through `file`. */
export async function byLastCommit(legs: Leg[], archive: LogArchive, file: string): Promise<Leg[]> {
  if (legs.length < 2) return legs;
  const times = new Map<Leg, number>();
  for (const leg of legs) {
    for (const { path } of leg.series.logs.toReversed()) {
      await archive.copy(path, file, { isUnfinished: true }).catch((error) => {
        if (!isDamage(error)) throw error;
      });
      using bytes = openBytes(file);
      for (const { committedAt } of transactionsIn(bytes)) times.set(leg, committedAt);
      if (times.has(leg)) break;
    }
  }
  return legs.toSorted((a, b) => (times.get(a) ?? 0) - (times.get(b) ?? 0));
}

async function describe({ logs }: Series, headOf: Heads) {
  const oldest = await firstInUse(logs, headOf);
  const newest = await firstInUse(logs.toReversed(), headOf);
  const needs = GtidSet.union(oldest?.previous);
  const { first } = oldest ?? {};
  // A MariaDB replica does not log what it replicates, unless it is told to. Its own numbers go on from those.
  const goesOn = first && isInDomain(first) && first.number > 1;
  if (goesOn) needs.add({ ...first, number: first.number - 1 });

  const mentions = GtidSet.union(needs, newest?.previous);
  for (const gtid of [first, newest?.first]) if (gtid) mentions.add(gtid);
  return {
    needs,
    mentions,
    carriesOn: (base: GtidSet) => Boolean(goesOn && oldest?.previous.isEmpty && !base.has(first)),
    serverId: newest?.serverId,
    lastOpened: newest?.openedAt ?? 0,
  };
}

/** The head of the first that holds a transaction, or else of any. */
async function firstInUse(logs: Log[], headOf: Heads) {
  let any: Head | undefined;
  for (const log of logs) {
    const head = await headOf(log);
    if (head?.first) return head;
    any ??= head;
  }
  return any;
}

/** The last log that starts no later than the position. */
export async function logAt(
  { file, gtids }: Position,
  { logs }: Series,
  headOf: Heads,
): Promise<Log | undefined> {
  if (gtids.isEmpty) return logs.find(({ name }) => name === file?.name);
  let startingEmpty: Log | undefined;
  for (const log of logs.toReversed()) {
    const previous = (await headOf(log))?.previous;
    if (!previous || !gtids.covers(previous)) continue;
    if (!previous.isEmpty) return log;
    // So does the first log of any other server.
    startingEmpty = log;
  }
  return startingEmpty;
}
