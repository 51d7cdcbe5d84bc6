import type { Progress } from '@restoreproof/workflows/schemas/evidence';

export type OnProgress = (progress: Progress) => void;

const intervalMs = 1000;

/** Reports each new phase at once, and then every second. */
export class ProgressMeter implements Disposable {
  readonly #startedAt: number;
  readonly #onProgress: OnProgress;
  readonly #timer = setInterval(() => this.#report(), intervalMs).unref();
  #current?: Omit<Progress, 'elapsedMs'>;

  constructor(startedAt: number, onProgress: OnProgress) {
    this.#startedAt = startedAt;
    this.#onProgress = onProgress;
  }

  begin(phase: Progress['phase'], totalBytes?: number): void {
    this.#current = { phase, bytes: 0, totalBytes };
    this.#report();
  }

  advance(bytes: number): void {
    if (this.#current) this.#current.bytes += bytes;
  }

  #report(): void {
    const elapsedMs = Math.max(0, Date.now() - this.#startedAt);
    if (this.#current) this.#onProgress({ ...this.#current, elapsedMs });
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
