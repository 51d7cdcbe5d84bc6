import { setTimeout } from 'node:timers/promises';
import { formatDuration } from '@restoreproof/workflows/units';
import { clientFor } from '../client/connect.ts';
import { ApiError } from '../client/errors.ts';
import { readTextFile } from '../configuration/text-file.ts';
import { printNote } from '../output/print.ts';

const pauseMs = 1000;
const requestTimeoutMs = 30_000;
const maxTokenBytes = 4000;

/** Repeats a request while the server is away. All requests share one wait, and each gets at least one try. */
export class PatientServer {
  readonly #waitMs: number;
  readonly #deadline: number;
  readonly #tokenFile: string | undefined;

  constructor(waitMs: number, tokenFile: string | undefined) {
    this.#waitMs = waitMs;
    this.#deadline = performance.now() + waitMs;
    this.#tokenFile = tokenFile;
  }

  async request<Result>(project: string, method: string, path: string, body: unknown): Promise<Result> {
    let lastCause: string | undefined;
    for (;;) {
      try {
        const client = clientFor(project, await this.#environment());
        return await client.request<Result>(method, path, { body, timeoutMs: requestTimeoutMs });
      } catch (error) {
        if (!(error instanceof ApiError && this.#mayPass(error))) throw error;
        if (performance.now() >= this.#deadline) {
          const message = `Gave up after ${formatDuration(this.#waitMs)}. ${error.message}`;
          throw new ApiError(message, error.request, error.status);
        }
        if (error.message !== lastCause) printNote([`Waiting to ${error.request}: ${error.message}`]);
        lastCause = error.message;
        await setTimeout(pauseMs);
      }
    }
  }

  /** A changed Secret reaches the server's Pod and ours at different times. */
  #mayPass(error: ApiError): boolean {
    return error.isPassing || (error.status === 401 && this.#tokenFile !== undefined);
  }

  async #environment() {
    if (!this.#tokenFile) return process.env;
    return { ...process.env, RESTOREPROOF_TOKEN: await readTextFile(this.#tokenFile, maxTokenBytes) };
  }
}
