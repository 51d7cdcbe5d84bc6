// Turns what a source gives into something that one engine can restore with its own programs alone.
import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Evidence, Task } from '@restoreproof/workflows/schemas';
import { type Chunks, type Peeked, tap } from '../bytes.ts';
import { engineNamed, engines } from '../engines/registry.ts';
import { listed } from '../evidence.ts';
import type { Staged } from '../handover.ts';
import { Problem } from '../problem.ts';
import type { ProgressMeter } from '../progress.ts';
import { innerPath, isRemark } from '../sources/names.ts';
import type { Entry, FileContent, TreeContent } from '../sources/source.ts';
import { checkedChunks } from './checksum.ts';
import { drain, extract } from './extract.ts';
import { Folder } from './folder.ts';
import { InsideFinder } from './inside.ts';
import { inventoryOf } from './inventory.ts';
import { isDamagedBackup, recognise } from './recognise.ts';
import { looksLikeBackup, survey } from './survey.ts';
import { isTar, tarEntries } from './tar.ts';
import { unwrap } from './unwrap.ts';
import type { Workspace } from './workspace.ts';

interface Staging {
  task: Task;
  workspace: Workspace;
  meter: ProgressMeter;
  description: NonNullable<Evidence['backup']>;
}

interface Level extends Staging {
  /** The part of the plan's `inside` that is still to be followed. */
  inside?: string;
  /** What the content came out of, innermost first. */
  containers: string[];
}

const maxContainers = 8;

export async function stage(content: FileContent | TreeContent, staging: Staging): Promise<Staged> {
  const { task, meter, description } = staging;
  const inside = innerPath(task.source.inside ?? '') || undefined;
  const level = { ...staging, inside, containers: [] };
  const metered = (chunks: Chunks) => tap(chunks, (chunk) => meter.advance(chunk.length));

  if (content.kind === 'file') {
    return stageFile({ ...content, chunks: metered(content.chunks) }, level, (sha256, bytes) =>
      Object.assign(description, { sha256, bytes }),
    );
  }

  async function* counted(entries: AsyncIterable<Entry>) {
    let bytes = 0;
    const count = (chunk: Buffer) => {
      bytes += chunk.length;
    };
    for await (const entry of entries) {
      yield entry.type === 'file' ? { ...entry, chunks: tap(metered(entry.chunks), count) } : entry;
    }
    description.bytes = bytes;
  }
  return stageTree(counted(content.entries), content.format, level);
}

function staged(level: Level, engine: Staged['engine'], format: string, path: string): Staged {
  level.description.format = [format, ...level.containers].join('+').slice(0, 100);
  return { engine, format, path: relative(level.workspace.scratch, path) };
}

async function stageFile(
  content: FileContent,
  outer: Level,
  onRead?: (sha256: string, bytes: number) => void,
): Promise<Staged> {
  const { task, workspace } = outer;
  const { head, chunks, wrappers } = await unwrap(
    checkedChunks(content, workspace.notes, onRead),
    workspace.privateFolder,
  );
  const inside = content.isInside ? undefined : outer.inside;
  const level = { ...outer, inside, containers: [...wrappers, ...outer.containers] };
  if (isTar(head)) return stageTree(tarEntries(chunks), 'tar', level);

  if (task.engine === 'files' && content.isInside) {
    throw new Problem(
      'engine_unknown',
      `${content.name} is one file, and the files engine takes a folder or an archive.`,
    );
  }
  const { engine, format } = await recogniseStream({ head, chunks }, outer);
  if (inside) {
    throw new Problem(
      'format_unsupported',
      `The backup is not an archive, so it has no ${inside} inside.`,
      'Leave out `inside`, or --path.',
    );
  }

  const path = workspace.newPath();
  const result = staged(level, engine.name, format, path);
  await workspace.write(path, chunks);
  for (const ending of engine.companions?.[format] ?? []) {
    const companion = await content.beside(content.name + ending);
    if (companion) await workspace.write(path + ending, companion);
  }
  return result;
}

/** A damaged stream may give noise before it gives its own error, which says more. */
async function recogniseStream({ head, chunks }: Omit<Peeked, 'close'>, { task, workspace }: Staging) {
  try {
    return recognise(head, task.engine);
  } catch (error) {
    if ((error as Problem).code === 'backup_unrecognised') await drain(chunks, workspace.signal);
    throw error;
  }
}

async function* only(entries: AsyncIterable<Entry>, finder: InsideFinder | undefined): AsyncIterable<Entry> {
  for await (const entry of entries) {
    if (!finder || finder.see(entry.path)) yield entry;
    else if (entry.type === 'file') await drain(entry.chunks);
  }
}

async function stageTree(entries: AsyncIterable<Entry>, format: string, outer: Level): Promise<Staged> {
  const { task, workspace } = outer;
  if (outer.containers.length > maxContainers) {
    throw new Problem('format_unsupported', 'The backup is archives within archives, too many deep.');
  }

  // A tree that is known to be plain files is only read, so it needs no scratch space.
  const root = task.engine === 'files' ? undefined : workspace.newPath();
  const finder = outer.inside ? new InsideFinder(outer.inside) : undefined;
  const extracted = await extract(only(entries, finder), root, workspace);
  const chosen = finder?.found() ?? '';
  const inventory = chosen ? await inventoryOf(chosen, extracted, workspace.newPath()) : extracted;
  if (!root) return staged(outer, 'files', format, inventory);

  const level = { ...outer, inside: undefined, containers: [format, ...outer.containers] };
  const parent = new Folder(dirname(join(root, chosen)), workspace);
  const name = basename(join(root, chosen));
  if (await parent.has(name)) return stageFile(parent.open(name), level);
  if (!existsSync(join(root, chosen))) {
    throw new Problem(
      'format_unsupported',
      `${chosen} is a link or a device in the backup, and links are not followed.`,
      'Name the file itself, or use a glob.',
    );
  }

  const database = await stageDatabaseIn(parent.folder(name), level);
  return database ?? staged(outer, 'files', format, inventory);
}

/** Undefined for a tree of ordinary files. */
async function stageDatabaseIn(folder: Folder, level: Level): Promise<Staged | undefined> {
  const { task, workspace } = level;
  const members = await folder.members();
  const [first] = members;
  if (members.length === 1 && first?.isFolder) return stageDatabaseIn(folder.folder(first.name), level);

  for (const engine of task.engine ? [engineNamed(task.engine)] : engines) {
    const format = await engine.stageFolder?.(folder);
    if (format) return staged(level, engine.name, format, folder.path);
  }

  const [sole, ...others] = members.length > 1 ? members.filter(({ name }) => !isRemark(name)) : members;
  if (sole && !sole.isFolder && others.length === 0) {
    const head = await folder.head(sole.name);
    const mustBeBackup = members.length === 1 && (task.engine || isDamagedBackup(head));
    if (mustBeBackup || looksLikeBackup(sole.name, head)) return stageFile(folder.open(sole.name), level);
  }

  const { dumps, backups, holdsOtherFiles } = await survey(folder);
  const remedy =
    'Name one of them with `inside` or --path, or with a glob. To check them as files, set the engine to files.';
  if (task.engine && dumps.length === 1 && dumps[0]) return stageFile(folder.open(dumps[0]), level);
  const expectsDatabase = task.engine || level.containers[0] === 'folder';
  if ((dumps.length > 0 && expectsDatabase) || (backups.length > 0 && !holdsOtherFiles)) {
    throw new Problem(
      'engine_unknown',
      `The folder holds backups among several files: ${listed(backups, 5)}.`,
      remedy,
    );
  }
  if (task.engine)
    throw new Problem(
      'no_backup',
      `The folder or archive holds no backup for ${task.engine} at its top.`,
      remedy,
    );
  if (backups.length > 0) {
    workspace.notes.notProved.push(
      `That the backups among the files restore: ${listed(backups, 5)}. Name one with \`inside\` or --path.`,
    );
  }
  return undefined;
}
