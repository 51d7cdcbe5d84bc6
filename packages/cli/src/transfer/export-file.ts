// Reads an export, from the server or from a file, and refuses one that is not whole.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { exportEndSchema, exportFormat, exportHeaderSchema } from '@restoreproof/workflows/api';
import { UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';

export interface ExportLine {
  kind: 'header' | 'row' | 'end';
  text: string;
  value: unknown;
}

export async function* exportLinesOf(input: Readable): AsyncGenerator<ExportLine> {
  let rows: number | undefined;
  let isWhole = false;

  for await (const text of createInterface({ input, crlfDelay: Infinity })) {
    const value = JSON.parse(text);
    const end = exportEndSchema.safeParse(value).data;
    isWhole = end !== undefined && end.rows === rows;
    if (rows === undefined) requireHeader(value);

    yield { kind: rows === undefined ? 'header' : end ? 'end' : 'row', text, value };
    rows = rows === undefined ? 0 : rows + 1;
  }
  if (!isWhole) throw new Error('it is not whole');
}

function requireHeader(value: { format?: unknown } | null): void {
  if (exportHeaderSchema.safeParse(value).success) return;
  throw new Error(value?.format === exportFormat ? 'a newer release wrote it' : 'it does not start as one');
}

export async function* readExportFile(file: string): AsyncGenerator<ExportLine> {
  try {
    // A failure of either stream reaches the reader of the last.
    yield* exportLinesOf(pipeline(createReadStream(file), createGunzip(), () => {}));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw fileError('read', file, error as Error);
    // The parser's own message would quote a line, which may hold a secret.
    const cause = error instanceof SyntaxError ? 'a line is not JSON' : (error as Error).message;
    throw new UsageError(
      `${file} cannot be read as an export (${cause}). Give the .jsonl.gz file as "restoreproof export" wrote it.`,
    );
  }
}
