import { randomId } from '@restoreproof/service-kit/ids';
import { type WorkerAddress, workerPrefix } from '@restoreproof/service-kit/queue-names';
import type { Connection } from '@restoreproof/service-kit/redis';

/** A killed executor holds up the one that replaces it for this long, and until that one asks again. */
export const leaseMs = 4000;

const claimScript = `
  local holder = redis.call('GET', KEYS[1])
  if holder and holder ~= ARGV[1] then return holder end
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  return ARGV[1]`;

const releaseScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

export type Claim =
  /** `gained` means that another process may have acted since this one last did. */
  | 'kept'
  | 'gained'
  /** The holder may be a dead process, whose lease is running out. */
  | 'awaited'
  /** The holder has renewed it, and so is alive. */
  | 'refused';

/** Lets one process at a time act as a worker. */
export class Lease {
  readonly #connection: Connection;
  readonly #key: string;
  readonly #id = randomId();
  #heldUntil = 0;
  #rival: { id: string; since: number } | undefined;

  /** Takes a `fail` connection. */
  constructor(connection: Connection, address: WorkerAddress) {
    this.#connection = connection;
    this.#key = `${workerPrefix(address)}:lease`;
  }

  isHeld(): boolean {
    return performance.now() < this.#heldUntil;
  }

  async claim(): Promise<Claim> {
    const askedAt = performance.now();
    const holder = (await this.#connection.eval(claimScript, 1, this.#key, this.#id, leaseMs)) as string;

    if (holder === this.#id) {
      const wasHeld = this.isHeld();
      this.#heldUntil = askedAt + leaseMs;
      this.#rival = undefined;
      return wasHeld ? 'kept' : 'gained';
    }

    this.#heldUntil = 0;
    if (this.#rival?.id !== holder) this.#rival = { id: holder, since: performance.now() };
    return askedAt - this.#rival.since > leaseMs ? 'refused' : 'awaited';
  }

  async release(): Promise<void> {
    this.#heldUntil = 0;
    await this.#connection.eval(releaseScript, 1, this.#key, this.#id);
  }
}
