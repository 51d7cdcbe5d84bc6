import { createReadStream } from 'node:fs';
import { readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { readHead } from '../bytes.ts';
import { isCompanion } from '../sources/names.ts';
import type { FileContent } from '../sources/source.ts';
import { checkedChunks } from './checksum.ts';
import { extract } from './extract.ts';
import { refuseUnsupported } from './recognise.ts';
import { tarEntries } from './tar.ts';
import { unwrap } from './unwrap.ts';
import type { Workspace } from './workspace.ts';

export interface Member {
  name: string;
  isFolder: boolean;
}

/** A folder in the scratch space, which holds only folders and regular files. */
export class Folder {
  readonly path: string;
  readonly #workspace: Workspace;

  constructor(path: string, workspace: Workspace) {
    this.path = path;
    this.#workspace = workspace;
  }

  folder(name: string): Folder {
    return new Folder(join(this.path, name), this.#workspace);
  }

  /** By name, and without checksum files and journals. */
  async members(): Promise<Member[]> {
    const entries = await readdir(this.path, { withFileTypes: true });
    return entries
      .filter(({ name }) => !isCompanion(name))
      .map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async has(name: string): Promise<boolean> {
    return (await stat(join(this.path, name)).catch(() => undefined))?.isFile() ?? false;
  }

  open(name: string): FileContent {
    const { path } = this;
    async function* read(file: string) {
      yield* createReadStream(join(path, file));
    }
    return {
      kind: 'file',
      name,
      chunks: read(name),
      beside: async (other) => ((await this.has(other)) ? read(other) : undefined),
      isInside: true,
    };
  }

  /** A file's first bytes once unwrapped, or as they are where that fails. */
  async head(name: string): Promise<Buffer> {
    try {
      const { head, close } = await unwrap(this.open(name).chunks, this.#workspace.privateFolder);
      await close();
      return head;
    } catch {
      return readHead(join(this.path, name));
    }
  }

  /** Decrypts and decompresses a file in place. */
  async unwrap(name: string): Promise<void> {
    const plain = this.#workspace.newPath();
    await this.#workspace.write(plain, (await this.#unwrapped(name)).chunks);
    await this.#remove(name);
    await rename(plain, join(this.path, name));
  }

  /** Replaces a tar file by its entries, in the folder `into`. */
  async untar(name: string, into: string): Promise<void> {
    const { head, chunks } = await this.#unwrapped(name);
    refuseUnsupported(head);
    await extract(tarEntries(chunks), join(this.path, into), this.#workspace);
    await this.#remove(name);
  }

  #unwrapped(name: string) {
    const { notes, privateFolder } = this.#workspace;
    return unwrap(checkedChunks(this.open(name), notes), privateFolder);
  }

  async #remove(name: string): Promise<void> {
    const file = join(this.path, name);
    this.#workspace.use(-(await stat(file)).size);
    await rm(file);
  }
}
