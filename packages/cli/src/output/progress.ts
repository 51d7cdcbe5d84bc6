import { progressParts } from '@restoreproof/workflows/progress';
import { harmless } from '@restoreproof/workflows/safe-text';
import type { Progress } from '@restoreproof/workflows/schemas';
import { formatDuration } from '@restoreproof/workflows/units';

const phaseWords: Record<Progress['phase'], string> = {
  fetch: 'Fetching',
  restore: 'Restoring',
  assert: 'Checking what came back',
};

/** `Restoring: 120 MB of 480 MB (25%), 12 of 60 tables, about 3m left`. */
export function progressText(progress: Progress): string {
  const parts = progressParts(progress);
  return phaseWords[progress.phase] + (parts.length > 0 ? `: ${parts.join(', ')}` : '');
}

const redrawMs = 250;
const eraseLine = '\r\x1b[K';

/** One line on stderr that is redrawn with the time so far: `using line = new LiveLine()`. Silent in a pipe or a log. */
export class LiveLine implements Disposable {
  readonly #stream: NodeJS.WriteStream;
  readonly #startedAt = Date.now();
  #timer: NodeJS.Timeout | undefined;
  #text = '';

  constructor(stream: NodeJS.WriteStream = process.stderr) {
    this.#stream = stream;
  }

  show(text: string): void {
    if (!this.#stream.isTTY || process.env.TERM === 'dumb') return;
    this.#text = harmless(text);
    this.#timer ??= setInterval(() => this.#draw(), redrawMs).unref();
    this.#draw();
  }

  /** Erases the line. Call it before printing anything else. */
  clear(): void {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#stream.write(eraseLine);
  }

  [Symbol.dispose](): void {
    this.clear();
  }

  #draw(): void {
    const seconds = Math.floor((Date.now() - this.#startedAt) / 1000);
    const line = `[${seconds === 0 ? '0s' : formatDuration(seconds * 1000)}] ${this.#text}`;
    // A line that wraps cannot be erased.
    this.#stream.write(eraseLine + line.slice(0, (this.#stream.columns || 80) - 1));
  }
}
