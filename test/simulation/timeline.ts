/** Virtual time and seeded chance. The same seed gives the same run. */
export class Timeline {
  now = Date.UTC(2026, 0, 1);
  #state;
  #steps = [];
  #ids = 0;

  constructor(seed) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  }

  /** Xorshift, from 0 up to 1. */
  random() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  chance(probability) {
    return this.random() < probability;
  }

  between(low, high) {
    return low + Math.floor(this.random() * (high - low + 1));
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  newId() {
    this.#ids += 1;
    return `${this.between(1000, 9999)}${String(this.#ids).padStart(6, '0')}`;
  }

  after(delayMs, step) {
    if (delayMs === Infinity) return;
    const at = this.now + delayMs;
    // Latest first, so that the next step comes off the end.
    this.#steps.splice(this.#steps.findLastIndex((other) => other.at > at) + 1, 0, { at, step });
  }

  /** Takes the next step, and lets the code that it woke run on. */
  async advance() {
    const { at, step } = this.#steps.pop();
    this.now = at;
    step();
    await new Promise((resolve) => setImmediate(resolve));
    await new Promise((resolve) => setImmediate(resolve));
  }
}
