import { randomId } from '@restoreproof/service-kit/ids';
import { leaseMs } from '@restoreproof/service-kit/leases';
import type { Link } from './link/link.ts';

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
  readonly #link: Link;
  readonly #id = randomId();
  #heldUntil = 0;
  #rival: { id: string; since: number } | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  isHeld(): boolean {
    return performance.now() < this.#heldUntil;
  }

  async claim(): Promise<Claim> {
    const askedAt = performance.now();
    const holder = await this.#link.claimLease(this.#id);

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
    await this.#link.releaseLease(this.#id);
  }
}
