// Whether one log goes on where another ended. A server that reads them would not notice if it did not.
import type { GtidSet } from './gtids.ts';
import type { Head } from './head.ts';
import type { Ending } from './transactions.ts';

export interface Ended {
  head: Head;
  ending: Ending;
  /** All that the server had logged by its end. */
  logged: GtidSet;
}

/** The thread that rotates a log dates both its last event and the first of the next. */
const rotationMs = 2000;

export const hasUuid = ({ flavour }: Head, logged: GtidSet) => flavour === 'mysql' && !logged.isEmpty;

/** `cut` is the fault of the earlier log, and `foreign` that of the later. */
export function faultBetween({ head, ending, logged }: Ended, next: Head): 'cut' | 'foreign' | undefined {
  const { previous } = next;
  const isOtherServer = logged.isEmpty
    ? previous.isEmpty && next.serverId !== head.serverId
    : !previous.sharesWriterWith(logged);
  if (next.flavour !== head.flavour || isOtherServer || previous.isBehind(logged)) return 'foreign';

  const lacksSome = !logged.covers(previous);
  if (!('time' in ending)) {
    // A crash ends a log anywhere. Only GTIDs show that a torn transaction was never committed.
    const hasCrashed = next.followsStart && (ending.kind === 'open' || !logged.isEmpty);
    return hasCrashed && !lacksSome ? undefined : 'cut';
  }
  if (lacksSome) return 'foreign';

  // Two servers with one id, and no UUID, can be told apart only by when they rotated.
  const isSameRotation = next.followsStart || Math.abs(next.openedAt - ending.time) <= rotationMs;
  return ending.kind === 'rotated' && !hasUuid(head, logged) && !isSameRotation ? 'foreign' : undefined;
}
