// V8 lets 64 MB of spent buffers pile up before it frees them, which doubles the memory of a process that streams.

const collectEvery = 4 * 1024 * 1024;

let passed = 0;
let collect: NodeJS.GCFunction | undefined;

/** Made on first use, which a small backup never reaches. */
function collector(): NodeJS.GCFunction {
  process.getBuiltinModule('node:v8').setFlagsFromString('--expose-gc');
  return process.getBuiltinModule('node:vm').runInNewContext('gc');
}

/** Counts bytes that streamed by, and now and then frees their buffers. */
export function freeSpentBuffers(bytes: number): void {
  passed += bytes;
  if (passed < collectEvery) return;
  passed = 0;
  collect ??= collector();
  collect({ type: 'minor' });
}
