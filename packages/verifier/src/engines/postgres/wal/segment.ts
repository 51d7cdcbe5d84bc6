// What the bytes of a WAL segment say of it. Their layout is that of xlog_internal.h and pg_control.h since version 12.
import type { Chunks } from '../../../bytes.ts';

export const headerBytes = 40;
const pageBytes = 8192;
const pageHeaderBytes = 24;
const recordHeaderBytes = 24;

export interface SegmentHeader {
  /** Where in the log it starts. */
  offset: bigint;
  /** Of the cluster that wrote it. */
  systemId: string;
  segmentBytes: number;
}

/** Undefined for what is no segment. */
export function segmentHeader(head: Buffer): SegmentHeader | undefined {
  const isSegment =
    head.length >= headerBytes && head.readUInt16LE(0) >> 12 === 0xd && head.readUInt16LE(2) & 2;
  if (!isSegment) return undefined;
  return {
    offset: head.readBigUInt64LE(8),
    systemId: String(head.readBigUInt64LE(24)),
    segmentBytes: head.readUInt32LE(32),
  };
}

const postgresEpoch = Date.UTC(2000, 0, 1);

/** A timeline's first record ends the recovery that made it, and says when. `start` is its place in the segment. */
export async function promotionTime(segment: Chunks, start: number): Promise<number | undefined> {
  const record = await recordAt(segment, start, 128);
  const [kind = 0, manager] = record.subarray(16, 18);
  // After its header come two bytes that give the length of its data.
  const data = record.subarray(recordHeaderBytes + 2);
  if (manager !== 0 || data.length < 72) return undefined;

  const isEndOfRecovery = (kind & 0xf0) === 0x90;
  if (isEndOfRecovery) return postgresEpoch + Number(data.readBigInt64LE(0) / 1000n);
  const isShutdownCheckpoint = (kind & 0xf0) === 0;
  return isShutdownCheckpoint ? Number(data.readBigInt64LE(64)) * 1000 : undefined;
}

/** Without the headers of the pages that it crosses. */
async function recordAt(segment: Chunks, start: number, length: number): Promise<Buffer> {
  const bytes: number[] = [];
  let chunkStart = 0;
  for await (const chunk of segment) {
    for (let at = Math.max(start, chunkStart); at < chunkStart + chunk.length; at += 1) {
      const isHeader = at < headerBytes || at % pageBytes < pageHeaderBytes;
      if (!isHeader && bytes.push(chunk.readUInt8(at - chunkStart)) === length) return Buffer.from(bytes);
    }
    chunkStart += chunk.length;
  }
  return Buffer.from(bytes);
}
