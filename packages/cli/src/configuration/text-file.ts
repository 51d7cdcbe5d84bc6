import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { formatSize } from '@restoreproof/workflows/units';
import { UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';

/** Reads UTF-8, or UTF-16 with its byte order mark. Every line of the result ends in a plain line feed. */
export async function readTextFile(file: string, maxBytes: number): Promise<string> {
  // Only reading can tell the size of a pipe.
  const bytes = await buffer(createReadStream(file, { end: maxBytes })).catch((error) => {
    throw fileError('read', file, error);
  });
  if (bytes.length > maxBytes)
    throw new UsageError(`${file} is larger than ${formatSize(maxBytes)}, the limit.`);

  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
  const unreadable = text.search(/[\0\uFFFD]/);
  if (unreadable !== -1) {
    const line = text.slice(0, unreadable).split('\n').length;
    throw new UsageError(`${file}:${line}: This is not UTF-8 text. Save the file with the UTF-8 encoding.`);
  }
  return text;
}
