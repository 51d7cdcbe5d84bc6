// What a dump has set by a given line, for a client that starts there.

interface Setting {
  line: number;
  text: string;
  /** The line after which it has no effect any more. */
  until?: number;
}

/** Around each table and trigger, mysqldump saves a variable, sets it, and then sets it back like this. */
const restoring = /SET (\w+) *= *@(saved_\w+|OLD_AUTOCOMMIT)\b/i;
const longestGroup = 12;

export class Session {
  readonly #settings: Setting[] = [];

  /** Statements of the dump come in their order. */
  add(line: number, text: string): void {
    this.#settings.push({ line, text });
    const [, variable = '', saved] = restoring.exec(text.toLowerCase()) ?? [];
    if (!saved) return;

    // Otherwise each client would replay these for every table before it.
    const recent = this.#settings.slice(-longestGroup).filter(({ until }) => until === undefined);
    const group = recent.filter((setting) => setting.text.toLowerCase().includes(variable));
    const start = group.findLastIndex((setting) => setting.text.toLowerCase().includes(`set @${saved}`));
    for (const setting of start === -1 ? [] : group.slice(start)) setting.until = line;
  }

  /** One of ours, which comes before any of the dump's on that line. */
  insert(line: number, text: string): void {
    const at = this.#settings.findIndex((setting) => setting.line >= line);
    this.#settings.splice(at === -1 ? this.#settings.length : at, 0, { line, text });
  }

  before(line: number): string[] {
    const texts = this.#settings
      .filter((setting) => setting.line < line && line <= (setting.until ?? Infinity))
      .map(({ text }) => text);
    const lastUse = texts.findLastIndex(isUse);
    return texts.filter((text, at) => (isUse(text) ? at === lastUse : text !== texts[at + 1]));
  }
}

function isUse(text: string): boolean {
  return /^USE /i.test(text);
}
