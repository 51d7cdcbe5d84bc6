// The files through which a restore and the user's programs meet. They share the scratch folder and nothing else:
// each has a sandbox or a container of its own.
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Endpoint } from '../engines/instance.ts';

/** How a command ended. `unknown` says why that tells nothing about the backup. */
export type Ending = { exitCode: number } | { unknown: string };

interface Files {
  /** There for as long as the instance is up. */
  endpoint: Endpoint;
  /** The engine's errors, for whoever enters a hold. */
  errors: string[];
  [turn: `turn-${number}`]: true;
  [ending: `ending-${number}`]: Ending;
  [output: `output-${number}`]: string[];
}

export class Exchange {
  readonly folder: string;
  readonly scratch: string;

  constructor(scratch: string) {
    this.scratch = scratch;
    this.folder = join(scratch, 'exchange');
  }

  has(name: keyof Files): boolean {
    return existsSync(join(this.folder, name));
  }

  async write<Name extends keyof Files>(name: Name, content: Files[Name]): Promise<void> {
    const file = join(this.folder, name);
    await mkdir(this.folder, { recursive: true });
    await writeFile(`${file}.partial`, JSON.stringify(content));
    await rename(`${file}.partial`, file);
  }

  async read<Name extends keyof Files>(name: Name): Promise<Files[Name]> {
    return JSON.parse(await readFile(join(this.folder, name), 'utf8'));
  }

  async waitFor<Name extends keyof Files>(name: Name): Promise<Files[Name]> {
    for (let pauseMs = 5; !this.has(name); pauseMs = Math.min(pauseMs * 1.05, 250)) await setTimeout(pauseMs);
    return this.read(name);
  }
}
