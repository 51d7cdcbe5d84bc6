import { createReadStream } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { jsonLines } from '../bytes.ts';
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

/** Copies the records at and below `folder` into a new inventory, and returns its path. */
export async function inventoryOf(folder: string, whole: string, path: string): Promise<string> {
  const part = new Inventory(path);
  for await (const record of readInventory(whole)) {
    if (`${record.path}/`.startsWith(`${folder}/`)) await part.add(record);
  }
  await part.flush();
  return path;
}

export function readInventory(path: string): AsyncIterable<FileRecord> {
  return jsonLines(createReadStream(path));
}
