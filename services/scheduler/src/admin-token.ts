import { readFile } from 'node:fs/promises';
import { Refusal } from './engine/refusal.ts';
import type { SchedulerEnvironment } from './settings.ts';
import type { SchedulerStore } from './state/store.ts';
import { hasAdminToken, newToken, setAdminToken } from './tokens.ts';

/** Keeps the configured admin token stored. */
export class AdminToken {
  readonly #store: SchedulerStore;
  readonly #settings: SchedulerEnvironment;
  readonly #onGenerated: ((token: string) => void) | undefined;
  #lastStored: string | undefined;
  #isSet = false;
  #round: Promise<void> | undefined;

  constructor(store: SchedulerStore, settings: SchedulerEnvironment, onGenerated?: (token: string) => void) {
    this.#store = store;
    this.#settings = settings;
    this.#onGenerated = onGenerated;
  }

  /** Lets a request that comes before the first round wait for it, so that the right token is never refused. */
  async ensure(): Promise<void> {
    if (!this.#isSet) await this.keep();
  }

  keep(): Promise<void> {
    this.#round ??= this.#keep().finally(() => {
      this.#round = undefined;
    });
    return this.#round;
  }

  /** Writes only when the token has changed or Redis has lost it, so schedulers do not fight during a roll-out. */
  async #keep(): Promise<void> {
    const { RESTOREPROOF_ADMIN_TOKEN: given, RESTOREPROOF_ADMIN_TOKEN_FILE: file } = this.#settings;
    const configured = file ? (await readFile(file, 'utf8')).trim() : given;
    const changed = configured && configured !== this.#lastStored;

    if (changed || !(await hasAdminToken(this.#store))) await this.#set(configured);
    this.#isSet = true;
  }

  async #set(configured: string | undefined): Promise<void> {
    if (!configured && !this.#onGenerated) {
      throw new Refusal(
        'unavailable',
        'The server has no admin token yet. Start it with RESTOREPROOF_ADMIN_TOKEN set.',
      );
    }
    const token = configured || newToken();
    await setAdminToken(this.#store, token);
    this.#lastStored = token;
    if (!configured) this.#onGenerated?.(token);
  }
}
