// V8 lets 64 MB of spent buffers pile up before it frees them, which doubles the memory of a process that streams.
import { collectGarbage } from './garbage-collector.ts';

const collectEvery = 4 * 1024 * 1024;

/** A buffer that was read ahead outlives two minor collections, and then only a full one frees it. */
const fullCollectionAfter = 16 * 1024 * 1024;

let passed = 0;
/** The least that buffers have held since the last full collection. */
let leastHeld = Infinity;

/** Counts bytes that streamed by, and now and then frees their buffers. */
export function freeSpentBuffers(bytes: number): void {
  passed += bytes;
  if (passed < collectEvery) return;
  passed = 0;

  const held = process.getBuiltinModule('node:v8').getHeapStatistics().external_memory;
  leastHeld = Math.min(leastHeld, held);
  const isFull = held - leastHeld > fullCollectionAfter;
  if (isFull) leastHeld = Infinity;
  collectGarbage(isFull ? 'major' : 'minor');
}
