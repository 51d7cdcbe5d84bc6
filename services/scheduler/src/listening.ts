/** How long the scheduler reads its queues before it believes that a worker has said nothing. */
const listenFirstMs = 8000;
/** A longer gap between two looks means that this process was stopped, and heard nothing either. */
const longestGapMs = 5000;

/** Tells a worker's silence from the scheduler's own deafness: a restart, a Redis outage, a suspended machine. */
export function watchListening(isConnected: () => boolean, now: () => number): () => boolean {
  let since = now();
  let lastLook = since;

  return () => {
    const time = now();
    if (!isConnected() || time - lastLook > longestGapMs) since = time;
    lastLook = time;
    return time - since >= listenFirstMs;
  };
}
