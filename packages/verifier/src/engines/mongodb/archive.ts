// An archive is a list of its collections, and then blocks of documents. A block of its own ends each collection.
import { type FileHandle, open } from 'node:fs/promises';
import { type Document, deserialize } from 'bson';
import { listed } from '../../evidence.ts';
import { Problem } from '../../problem.ts';
import { archiveMagic, type Dump } from './formats.ts';

const terminator = -1;
const maxDocumentBytes = 17 * 1024 * 1024;
const windowBytes = 1024 * 1024;

/** Each archive in the file, since a job may append one to another. mongorestore verifies their checksums. */
export async function readArchives(path: string): Promise<Dump[]> {
  await using file = await open(path);
  const reader = new Reader(file, (await file.stat()).size);
  const dumps: Dump[] = [];
  while (!reader.isAtEnd) dumps.push(await readArchive(reader));
  return dumps;
}

async function readArchive(reader: Reader): Promise<Dump> {
  const start = reader.position;
  if (!(await reader.isAtMagic())) throw damagedAt(start);
  reader.position += archiveMagic.length;

  const header = await reader.document();
  const unfinished = new Set<string>();
  let hasOplog = false;
  for (let entry = await reader.document(); entry; entry = await reader.document()) {
    if (entry.type !== 'view') unfinished.add(namespaceOf(entry));
    hasOplog ||= entry.db === '' && entry.collection === 'oplog';
  }

  while (!reader.isAtEnd && !(await reader.isAtMagic())) {
    const block = await reader.document();
    if (!block) throw damagedAt(reader.position);
    await reader.skipDocuments();
    if (block.EOF) unfinished.delete(namespaceOf(block));
  }
  if (unfinished.size > 0)
    throw new Problem('backup_truncated', `The archive ends before the last of ${listed(unfinished, 5)}.`);

  const range = { start, end: reader.position - 1 };
  return { serverVersion: header?.server_version, hasOplog, args: ['--archive'], range };
}

/** A time series is listed under its name, and stored under that of its buckets. */
function namespaceOf({ db, collection }: Document): string {
  return [db, String(collection).replace(/^system\.buckets\./, '')].filter(Boolean).join('.');
}

function damagedAt(position: number): Problem {
  return new Problem('backup_corrupt', `The archive is damaged near byte ${position}.`);
}

class Reader {
  position = 0;
  readonly #file: FileHandle;
  readonly #size: number;
  #window = Buffer.alloc(0);
  #windowStart = 0;

  constructor(file: FileHandle, size: number) {
    this.#file = file;
    this.#size = size;
  }

  get isAtEnd(): boolean {
    return this.position === this.#size;
  }

  async isAtMagic(): Promise<boolean> {
    return (await this.#peek(archiveMagic.length)).toString('latin1') === archiveMagic;
  }

  /** Undefined at the end of a list. */
  async document(): Promise<Document | undefined> {
    const length = this.#lengthIn(await this.#peek(4));
    const bytes = length === terminator ? undefined : await this.#peek(length);
    try {
      return bytes && deserialize(bytes);
    } catch {
      throw damagedAt(this.position);
    } finally {
      this.position += bytes?.length ?? 4;
    }
  }

  async skipDocuments(): Promise<void> {
    for (;;) {
      // There may be billions, so it waits only for a new window.
      const length = this.#lengthIn(this.#inWindow(4) ?? (await this.#peek(4)));
      this.position += length === terminator ? 4 : length;
      if (length === terminator) return;
    }
  }

  #lengthIn(bytes: Buffer): number {
    const length = bytes.readInt32LE();
    if (length !== terminator && (length < 5 || length > maxDocumentBytes)) throw damagedAt(this.position);
    return length;
  }

  #inWindow(length: number): Buffer | undefined {
    const offset = this.position - this.#windowStart;
    return offset + length <= this.#window.length
      ? this.#window.subarray(offset, offset + length)
      : undefined;
  }

  async #peek(length: number): Promise<Buffer> {
    if (this.position + length > this.#size) throw new Problem('backup_truncated', 'The archive ends early.');
    const known = this.#inWindow(length);
    if (known) return known;

    const room = Buffer.allocUnsafe(Math.max(length, windowBytes));
    const { bytesRead } = await this.#file.read(room, 0, room.length, this.position);
    this.#window = room.subarray(0, bytesRead);
    this.#windowStart = this.position;
    return this.#window.subarray(0, length);
  }
}
