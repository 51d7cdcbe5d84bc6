import { createReadStream } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { type Chunks, tap } from '../bytes.ts';
import { Problem } from '../problem.ts';

/** Replaces bytes of a dump on its way to the engine. `text` keeps their line breaks, so line numbers stay true. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const highWaterMark = 256 * 1024;

/** Half of the smallest disk block, so that one which lies across two chunks shows too. */
const lostBlock = Buffer.alloc(256);

/** A dump in SQL, as its engine gets it. Clients pass over zeros, and so over the rows that a lost block held. */
export function readEdited(file: string, edits: Edit[]): Chunks {
  return tap(withEdits(file, edits), (chunk) => {
    if (!chunk.includes(lostBlock)) return;
    throw new Problem('backup_corrupt', 'The dump holds a block of zeros where there should be text.');
  });
}

/** Changes the file itself, for when what is sent must be exactly what was read beforehand. */
export async function applyEdits(file: string, edits: Edit[]): Promise<void> {
  if (edits.length === 0) return;
  await writeFile(`${file}.edited`, readEdited(file, edits));
  await rename(`${file}.edited`, file);
}

async function* withEdits(file: string, edits: Edit[]): Chunks {
  let position = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    if (start > position) yield* createReadStream(file, { start: position, end: start - 1, highWaterMark });
    yield Buffer.from(text, 'latin1');
    position = end;
  }
  yield* createReadStream(file, { start: position, highWaterMark });
}

export interface Place {
  start: number;
  line: number;
}

/** The edits for a load that goes on from a later place. `session` restores what the statements before it had set. */
export function resumedAt({ start, line }: Place, session: string[], edits: Edit[]): Edit[] {
  if (start === 0) return edits;
  const text = session.map((statement) => `${statement.trimEnd()}\n`).join('');
  const padding = '\n'.repeat(Math.max(line - text.split('\n').length, 0));
  return [{ start: 0, end: start, text: text + padding }, ...edits.filter((edit) => edit.start >= start)];
}

/** Text for an edit, which is written as Latin-1. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}
