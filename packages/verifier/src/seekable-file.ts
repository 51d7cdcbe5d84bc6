// A dump in SQL is several times as large as its backup, so the scratch folder holds it compressed. Each block is a
// zstd frame of its own, and any part can be read without what comes before it.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { constants, zstdCompress, zstdDecompressSync } from 'node:zlib';
import { freeSpentBuffers } from './spent-buffers.ts';

const blockSize = 1024 * 1024;
const compressedAtOnce = 3;

/** A frame that zstd skips. No backup keeps such a start, since fetching takes off every compression. */
const mark = Buffer.from('\x5e\x2a\x4d\x18\x08\0\0\0seekable', 'latin1');

const compress = (block: Buffer) =>
  promisify(zstdCompress)(block, {
    chunkSize: blockSize,
    params: { [constants.ZSTD_c_compressionLevel]: 1 },
  });

/** The mark, the blocks, the length of each, and last the size of the whole. */
export async function* asSeekable(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  const lengths: number[] = [];
  const underWay: Promise<Buffer>[] = [];
  async function* finishAllBut(count: number) {
    while (underWay.length > count) {
      const frame = await (underWay.shift() as Promise<Buffer>);
      lengths.push(frame.length);
      yield frame;
    }
  }

  yield mark;
  let size = 0;
  for await (const block of inBlocks(chunks)) {
    size += block.length;
    underWay.push(compress(block));
    yield* finishAllBut(compressedAtOnce - 1);
  }
  yield* finishAllBut(0);
  yield Buffer.from(Float64Array.from([...lengths, size]).buffer);
}

async function* inBlocks(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let block = Buffer.allocUnsafe(blockSize);
  let filled = 0;
  for await (const chunk of chunks) {
    freeSpentBuffers(chunk.length);
    for (let taken = 0; taken < chunk.length; ) {
      const copied = chunk.copy(block, filled, taken);
      taken += copied;
      filled += copied;
      if (filled < blockSize) continue;
      yield block;
      [block, filled] = [Buffer.allocUnsafe(blockSize), 0];
    }
  }
  if (filled > 0) yield block.subarray(0, filled);
}

/** Reads what `asSeekable` wrote as the bytes that it was given, and any other file as it is. */
export class SeekableFile implements Disposable {
  readonly size: number;
  readonly #file: number;
  /** Where each frame starts, and where the last one ends. */
  readonly #frames?: number[];
  #cached?: { index: number; block: Buffer };

  constructor(path: string) {
    this.#file = openSync(path, 'r');
    const stored = fstatSync(this.#file).size;
    this.size = stored;
    if (!this.#stored(0, mark.length).equals(mark)) return;

    this.size = this.#stored(stored - 8, 8).readDoubleLE();
    const count = Math.ceil(this.size / blockSize);
    const lengths = this.#stored(stored - 8 * (count + 1), 8 * count);
    const frames = [mark.length];
    for (let index = 0; index < count; index += 1)
      frames.push(Number(frames[index]) + lengths.readDoubleLE(8 * index));
    this.#frames = frames;
  }

  /** Fills the buffer as far as the file goes, and gives the number of bytes. */
  read(buffer: Buffer, position: number): number {
    if (!this.#frames) return readSync(this.#file, buffer, 0, buffer.length, position);
    let filled = 0;
    while (filled < buffer.length && position + filled < this.size) {
      filled += this.#restOfBlock(position + filled, buffer.length - filled).copy(buffer, filled);
    }
    return filled;
  }

  async *stream(start = 0, end = this.size): AsyncIterable<Buffer> {
    for (let position = start; position < Math.min(end, this.size); ) {
      const chunk = this.#restOfBlock(position, end - position);
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
      // Reading never waits, and a timeout or a server's start must get its turn.
      await setImmediate();
    }
  }

  #restOfBlock(position: number, most: number): Buffer {
    if (!this.#frames) return this.#stored(position, Math.min(most, blockSize / 4));
    const index = Math.floor(position / blockSize);
    if (this.#cached?.index !== index) {
      const [start = 0, end = 0] = this.#frames.slice(index, index + 2);
      // With room to spare, the block comes in one piece and is not copied.
      const block = zstdDecompressSync(this.#stored(start, end - start), { chunkSize: blockSize + 1 });
      freeSpentBuffers(block.length);
      this.#cached = { index, block };
    }
    return this.#cached.block.subarray(position % blockSize).subarray(0, most);
  }

  #stored(position: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(this.#file, buffer, 0, length, position));
  }

  [Symbol.dispose](): void {
    closeSync(this.#file);
  }
}

export function sizeOf(path: string): number {
  using file = new SeekableFile(path);
  return file.size;
}

export async function* readRange(path: string, start?: number, end?: number): AsyncIterable<Buffer> {
  using file = new SeekableFile(path);
  yield* file.stream(start, end);
}
