import { createReadStream } from 'node:fs';
import type { Chunks } from '../bytes.ts';

/** Replaces bytes of a dump on its way to the engine. `text` keeps their line breaks, so line numbers stay true. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const highWaterMark = 256 * 1024;

export async function* readEdited(file: string, edits: Edit[]): Chunks {
  let position = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    if (start > position) yield* createReadStream(file, { start: position, end: start - 1, highWaterMark });
    yield Buffer.from(text, 'latin1');
    position = end;
  }
  yield* createReadStream(file, { start: position, highWaterMark });
}
