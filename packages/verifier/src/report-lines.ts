// How a restore speaks to the outside: lines on stdout, and a summary that fits a Pod's termination message.
import { createHash } from 'node:crypto';
import type { Evidence, Progress } from '@restoreproof/workflows/schemas/evidence';

export const progressPrefix = 'restoreproof:progress ';
export const evidencePrefix = 'restoreproof:evidence ';

export const maxSummaryBytes = 2048;

/** Container runtimes split lines of 16 KiB and more. */
const chunkLength = 8000;

export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

export function progressLine(progress: Progress): string {
  return `${progressPrefix}${JSON.stringify(progress)}\n`;
}

export function evidenceLines(evidence: Evidence): string {
  const encoded = Buffer.from(JSON.stringify(evidence)).toString('base64');
  let lines = '';
  for (let start = 0; start < encoded.length; start += chunkLength) {
    lines += `${evidencePrefix}${encoded.slice(start, start + chunkLength)}\n`;
  }
  return lines;
}

export function linesAfter(prefix: string, lines: string[]): string[] {
  return lines.filter((line) => line.startsWith(prefix)).map((line) => line.slice(prefix.length).trim());
}

/** The evidence's JSON, or as much of it as the lines hold. */
export function evidenceJsonIn(lines: string[]): string {
  return Buffer.from(linesAfter(evidencePrefix, lines).join(''), 'base64').toString();
}

/** The verdict, the reason, the totals and the full evidence's digest. Texts are cut until it fits. */
export function summaryOf(evidence: Evidence): string {
  const { reason, backup, engine, facts } = evidence;
  const digest = sha256(JSON.stringify(evidence));
  for (let length = 600; ; length = Math.floor(length / 2)) {
    const cut = (text: string) => (text.length > length ? `${text.slice(0, length)}…` : text);
    const brief: Evidence = {
      ...evidence,
      reason: reason && { code: reason.code, message: cut(reason.message), remedy: cut(reason.remedy) },
      backup: backup && { ...backup, location: cut(backup.location) },
      engine: engine && { ...engine, version: engine.version && cut(engine.version) },
      facts: { ...facts, rows: undefined, complete: false },
      assertions: [],
      repairs: [],
      warnings: [],
      notProved: [],
    };
    const summary = JSON.stringify({ sha256: digest, evidence: brief });
    if (Buffer.byteLength(summary) <= maxSummaryBytes || length === 0) return summary;
  }
}
