/** Where the simulation's idle workers leave their idle heartbeats. test/contracts holds it to Redis. */
export class MemoryIdleHeartbeats {
  #byWorker = new Map();

  leave(worker, heartbeat) {
    const wasCollected = !this.#byWorker.has(worker);
    this.#byWorker.set(worker, heartbeat);
    return wasCollected;
  }

  collect(worker) {
    const heartbeat = this.#byWorker.get(worker);
    this.#byWorker.delete(worker);
    return heartbeat;
  }
}
