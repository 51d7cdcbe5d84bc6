import { createReadStream } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import type { FileRecord } from '../engines/engine.ts';

const batchLength = 256 * 1024;

/** The list of a tree's entries, kept on disk as lines of JSON: a tree may have millions. */
export class Inventory {
  readonly path: string;
  #batch = '';

  constructor(path: string) {
    this.path = path;
  }

  async add(record: FileRecord): Promise<void> {
    this.#batch += `${JSON.stringify(record)}\n`;
    if (this.#batch.length > batchLength) await this.flush();
  }

  async flush(): Promise<void> {
    await appendFile(this.path, this.#batch);
    this.#batch = '';
  }
}

export async function* readInventory(path: string): AsyncIterable<FileRecord> {
  // readline also splits at the Unicode line separators, which JSON leaves in a name as they are.
  const input = createReadStream(path, 'latin1');
  for await (const line of createInterface({ input }))
    yield JSON.parse(Buffer.from(line, 'latin1').toString());
}
