import { globSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Progress } from '@restoreproof/workflows/schemas';

export type OnProgress = (progress: Progress) => void;

/** Where a check is, and for how long it has moved no data. */
export interface Standing {
  phase: Progress['phase'];
  quietMs: number;
}

const intervalMs = 1000;

function lastWriteIn(folder: string): number {
  return globSync('**', { cwd: folder })
    .map((name) => lstatSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0)
    .reduce((latest, time) => Math.max(latest, time), 0);
}

/** Reports each new phase at once, and then every second. */
export class ProgressMeter implements Disposable {
  readonly #startedAt: number;
  readonly #onProgress: OnProgress;
  readonly #timer = setInterval(() => this.#report(), intervalMs).unref();
  #current?: Omit<Progress, 'elapsedMs'>;
  #advancedAt = 0;
  #folder?: string;

  constructor(startedAt: number, onProgress: OnProgress) {
    this.#startedAt = startedAt;
    this.#onProgress = onProgress;
  }

  begin(phase: Progress['phase'], totalBytes?: number): void {
    this.#current = { phase, bytes: 0, totalBytes };
    this.#advancedAt = Date.now();
    this.#report();
  }

  advance(bytes: number): void {
    if (this.#current) this.#current.bytes += bytes;
    this.#advancedAt = Date.now();
  }

  /** An engine that builds an index reads no more of the backup, and shows its work only by what it writes. */
  heedWritesIn(folder: string): void {
    this.#folder = folder;
  }

  standing(): Standing | undefined {
    const advancedAt = Math.max(this.#advancedAt, this.#folder ? lastWriteIn(this.#folder) : 0);
    return this.#current && { phase: this.#current.phase, quietMs: Date.now() - advancedAt };
  }

  #report(): void {
    const elapsedMs = Math.max(0, Date.now() - this.#startedAt);
    if (this.#current) this.#onProgress({ ...this.#current, elapsedMs });
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
