// A runtime with no real workloads, for the simulation and the benchmarks. test/contracts holds it to the real one.

const killed = { code: 'workload_lost', message: 'It was killed.', remedy: 'Run the plan again.' };

/** Stands for a cluster: it outlives the runtimes that use it. */
export class FakePlatform {
  /** By execution. A workload is suspended, pending, running, finished or lost, and a finished one may be holding. */
  workloads = new Map();
  onChange = () => {};
  #options;

  /**
   * `fate` says how a workload will go: `startMs`, `runMs`, `evidence` and `holdMs`, where Infinity means never.
   * `after` and `now` are the clock, and `witness` hears of each step before it is taken.
   */
  constructor({ fate, after = atRealTime, now = Date.now, witness = () => {} }) {
    this.#options = { fate, after, now, witness };
  }

  create(assignment) {
    const { executionId } = assignment;
    if (!this.workloads.has(executionId)) this.workloads.set(executionId, { assignment, state: 'suspended' });
    return this.workloads.get(executionId);
  }

  resume(workload) {
    if (!this.#move(workload, 'suspended', 'pending')) return;
    const { fate, after } = this.#options;
    const { startMs, runMs, evidence, holdMs } = fate(workload.assignment);
    workload.evidence = evidence;

    after(startMs, () => {
      if (!this.#move(workload, 'pending', 'running')) return;
      workload.handle = { uid: workload.assignment.executionId };
      after(runMs, () => this.#finish(workload, holdMs));
    });
  }

  #finish(workload, holdMs) {
    const { after, now } = this.#options;
    if (holdMs && workload.state === 'running') {
      workload.heldUntil = now() + holdMs;
      after(holdMs, () => this.#endHold(workload, 'itself'));
    }
    this.#move(workload, 'running', 'finished');
  }

  #endHold(workload, by) {
    if (!workload.heldUntil) return;
    this.#options.witness(`hold ended by ${by}`, workload);
    workload.heldUntil = undefined;
    this.onChange(workload.assignment.executionId);
  }

  holdOf({ heldUntil }) {
    const entrance = { runtime: 'local', host: 'fake', folder: '/fake' };
    return heldUntil && { remainingMs: Math.max(0, heldUntil - this.#options.now()), entrance };
  }

  /** `by` is "executor", or "fault". */
  end(executionId, by) {
    const workload = this.workloads.get(executionId);
    if (workload) this.#endHold(workload, by);
    if (!workload || workload.state === 'finished' || workload.state === 'lost') return;
    this.#options.witness(`ended by ${by}`, workload);
    this.#move(workload, workload.state, 'lost');
  }

  delete(executionId, by) {
    const workload = this.workloads.get(executionId);
    if (!workload) return;
    this.#options.witness(`deleted by ${by}`, workload);
    this.workloads.delete(executionId);
  }

  #move(workload, from, to) {
    const { executionId } = workload.assignment;
    if (this.workloads.get(executionId) !== workload || workload.state !== from) return false;
    this.#options.witness(to, workload);
    workload.state = to;
    this.onChange(executionId);
    return true;
  }
}

function atRealTime(delayMs, step) {
  if (delayMs === 0) step();
  else if (delayMs < Infinity) setTimeout(step, delayMs).unref();
}

export class FakeRuntime {
  name = 'fake';
  #platform;
  #call;

  /** `call` stands between the runtime and the platform, where the simulation delays and fails requests. */
  constructor(platform, call = async (request) => request()) {
    this.#platform = platform;
    this.#call = call;
  }

  async open(onChange) {
    this.#platform.onChange = onChange;
  }

  status() {
    return {};
  }

  list() {
    return this.#call(() => [...this.#platform.workloads.keys()]);
  }

  async start(assignment, signal) {
    const workload = await this.#call(() => this.#platform.create(assignment));
    signal.throwIfAborted();
    await this.#call(() => this.#platform.resume(workload));
  }

  observe({ executionId }) {
    return this.#call(() => {
      const workload = this.#platform.workloads.get(executionId) ?? {};
      const { state = 'absent', handle, evidence } = workload;
      if (state === 'suspended' || state === 'pending') return { state: 'pending', waitingFor: 'its image' };
      if (state === 'lost') return { state, reason: killed };
      return {
        state,
        handle,
        ...(state === 'finished' && { evidence, hold: this.#platform.holdOf(workload) }),
      };
    });
  }

  isHolding({ executionId }) {
    return this.#call(() => this.#platform.workloads.get(executionId)?.heldUntil !== undefined);
  }

  async stop(executionId) {
    await this.#call(() => this.#platform.end(executionId, 'executor'));
    return true;
  }

  async remove(executionId) {
    await this.#call(() => this.#platform.delete(executionId, 'executor'));
    return true;
  }

  async close() {}
}
