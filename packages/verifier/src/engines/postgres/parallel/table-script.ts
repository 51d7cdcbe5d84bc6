// What pg_restore prints for the rows of one table.
import type { Chunks } from '../../../bytes.ts';
import { freeSpentBuffers } from '../../../spent-buffers.ts';

const closingMark = '\n\\.';
const closingRemarks = /^\n\\\.\n(\n|--.*\n|\\unrestrict \w+\n)*$/;
const longestClosing = 1024;

/** They start a line, at `firstRow`. It throws unless they are followed by their closing mark and by remarks alone. */
export async function* rowsIn(script: Chunks, firstRow: number): Chunks {
  // The end of what has been read, in which the closing mark and all that follows it would fit.
  let held = Buffer.alloc(0);
  let start = firstRow;
  for await (const chunk of script) {
    held = Buffer.concat([held, chunk]);
    freeSpentBuffers(2 * chunk.length);
    const end = held.length - longestClosing;
    if (end <= start) continue;
    yield plainRows(held.subarray(start - 1, end + closingMark.length)).subarray(1, -closingMark.length);
    [held, start] = [held.subarray(end - 1), 1];
  }

  const end = held.indexOf(closingMark, start - 1);
  if (end === -1 || !closingRemarks.test(held.toString('latin1', end)))
    throw new Error('The rows do not end as they should.');
  yield plainRows(held.subarray(start, end + 1));
}

/** psql would take what follows a closing mark for commands, and loses the line break after a zero. */
function plainRows(bytes: Buffer): Buffer {
  if (bytes.includes(closingMark) || bytes.includes(0))
    throw new Error('These rows are for pg_restore to load.');
  return bytes;
}
