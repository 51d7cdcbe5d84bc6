// A backup's own times have no zone, and copying it renews the one at which it was stored. The logs date it better.
import type { BaseSpan } from '../../../logs.ts';
import type { BaseOutline, ListedLogs } from '../../engine.ts';
import { ownFile } from '../physical/formats.ts';
import { type Position, positionIn } from './position.ts';
import { logAt, routeFrom } from './route.ts';
import { type Heads, headsOf, seriesIn } from './series.ts';

const headsByArchive = new WeakMap<ListedLogs, Heads>();

/** It lies between the opening of its log and that of the next. The replay finds out where exactly. */
export async function spanOf(base: BaseOutline, archive: ListedLogs): Promise<BaseSpan | undefined> {
  const headOf = headsByArchive.get(archive) ?? headsOf(archive);
  headsByArchive.set(archive, headOf);
  const storedAt = base.storedAt ?? Date.now();
  const all = seriesIn(archive.parts);

  const position = await positionOf(base);
  for (const { series } of position ? await routeFrom(position, all, headOf) : []) {
    const log = position && (await logAt(position, series, headOf));
    const head = log && (await headOf(log));
    if (!head) continue;
    const next = series.logs.find(({ number }) => number > log.number);
    const closedAt = (next && (await headOf(next))?.openedAt) ?? Infinity;
    const endedAt = Math.min(storedAt, Math.max(closedAt + 1000, head.openedAt));
    return { startedAt: Math.min(head.openedAt, endedAt), endedAt };
  }

  // A stream or a chain does not show its position. It is no older than the logs that can follow it.
  const oldest = position ? undefined : all[0]?.logs[0];
  const startedAt = oldest && (await headOf(oldest))?.openedAt;
  return startedAt ? { startedAt: Math.min(startedAt, storedAt), endedAt: storedAt } : undefined;
}

async function positionOf(base: BaseOutline): Promise<Position | undefined> {
  const own = positionIn(String((await base.head()) ?? ''));
  if (own) return own;
  for (const name of ['metadata', ...ownFile('info')]) {
    const start = await base.startOf(name);
    if (start) return positionIn(String(start));
  }
  return undefined;
}
