import { crc32 } from 'node:zlib';

/** When a heartbeat is next due. Each session has its own place in the period, or all would speak at once after an outage. */
export function nextBeat(now: number, periodMs: number, nonce: string): number {
  return now + periodMs - ((now + crc32(nonce)) % periodMs);
}
