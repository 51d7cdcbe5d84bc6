import type { Audience } from '../audience.ts';
import type { ReporterStore } from '../state/store.ts';
import { reviewAlarms } from './reviews.ts';

/** Reviews every open alarm of a project whenever some may rest on channels or silences that have since changed. */
export class Reviewer {
  readonly #store: ReporterStore;
  readonly #reviewedFor = new Map<string, string>();

  constructor(store: ReporterStore) {
    this.#store = store;
  }

  async review(project: string, audience: Audience): Promise<void> {
    const fingerprint = JSON.stringify(audience);
    const which = fingerprint === this.#reviewedFor.get(project) ? 'due' : 'open';
    this.#reviewedFor.set(project, fingerprint);
    try {
      await reviewAlarms(this.#store, project, audience, which);
    } catch (error) {
      this.#reviewedFor.delete(project);
      throw error;
    }
  }

  /** Call this after deciding on alarms elsewhere: a silence can come and go between two reviews. */
  noteDecisions(project: string, audience: Audience): void {
    if (JSON.stringify(audience) !== this.#reviewedFor.get(project)) this.#reviewedFor.delete(project);
  }
}
