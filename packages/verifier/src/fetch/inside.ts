import { Problem } from '../problem.ts';
import { innerPath, isCompanion, isGlob, isPartial, matches } from '../sources/names.ts';

/** Finds what a plan's `inside` names among the paths of an archive. Of several matches, the last by name wins. */
export class InsideFinder {
  readonly #inside: string;
  readonly #pattern: string;
  #found?: string;

  constructor(inside: string) {
    this.#inside = inside;
    this.#pattern = innerPath(inside);
  }

  /** Whether the path is a match, lies in one, or may belong to one. */
  see(entryPath: string): boolean {
    const path = innerPath(entryPath);
    const match = path.split('/').slice(0, this.#pattern.split('/').length).join('/');
    const isAside = isGlob(this.#pattern) && (isCompanion(match) || isPartial(match));
    if (isAside || !matches(match, this.#pattern)) return isCompanion(path);
    if (this.#found === undefined || match > this.#found) this.#found = match;
    return true;
  }

  found(): string {
    if (this.#found === undefined)
      throw new Problem('no_backup', `The backup holds nothing at ${this.#inside}.`);
    return this.#found;
  }
}
