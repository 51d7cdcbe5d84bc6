/** Where the simulation's idle workers leave their pulses. test/contracts holds it to Redis. */
export class MemoryPulses {
  #byWorker = new Map();

  leave(worker, pulse) {
    const wasCollected = !this.#byWorker.has(worker);
    this.#byWorker.set(worker, pulse);
    return wasCollected;
  }

  collect(worker) {
    const pulse = this.#byWorker.get(worker);
    this.#byWorker.delete(worker);
    return pulse;
  }
}
