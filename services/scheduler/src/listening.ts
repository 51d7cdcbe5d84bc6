/** How long the scheduler reads its queues before it believes that a worker has said nothing. */
const listenFirstMs = 8000;
/** A heartbeat that Redis refused is not sent again, so this is time for the next one and its collection. */
const afterRefusalMs = 20_000;
/** A longer gap between two looks means that this process was stopped, and heard nothing either. */
const longestGapMs = 5000;

interface Senses {
  isConnected(): boolean;
  tryWrite(): Promise<unknown>;
  now(): number;
}

/** Tells a worker's silence from the scheduler's own deafness: a restart, Redis down or full, a suspended machine. */
export function watchListening({ isConnected, tryWrite, now }: Senses): () => Promise<boolean> {
  let lastLook = now();
  let doubtUntil = lastLook + listenFirstMs;

  function doubtFor(durationMs: number): void {
    doubtUntil = Math.max(doubtUntil, now() + durationMs);
  }

  return async () => {
    const wasStopped = now() - lastLook > longestGapMs;
    lastLook = now();

    if (wasStopped || !isConnected()) {
      doubtFor(listenFirstMs);
      return false;
    }
    await tryWrite().catch((refusal) => {
      doubtFor(afterRefusalMs);
      throw refusal;
    });
    return now() >= doubtUntil;
  };
}
