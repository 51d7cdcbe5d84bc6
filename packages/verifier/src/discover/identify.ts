// Follows a backup through its archives, compressions and ciphers, down to what one engine can restore.
import type { EngineName, Format } from '@restoreproof/workflows/catalogue';
import { type Chunks, drain } from '../bytes.ts';
import { archiveIn } from '../containers/archives.ts';
import { checkedChunks } from '../containers/checksum.ts';
import type { Content, FileContent, TreeContent } from '../containers/content.ts';
import type { Inventory } from '../containers/inventory.ts';
import { type Unwrapped, unwrap } from '../containers/unwrap.ts';
import { recognise } from '../engines/recognise.ts';
import { candidateEngines } from '../engines/registry.ts';
import { Problem } from '../problem.ts';
import type { Workspace } from '../workspace.ts';
import { choose } from './choose.ts';
import { Scan } from './scan.ts';
import { fileIn } from './tree-file.ts';

/** What to fetch. */
export type Identified = {
  engine: EngineName;
  format: Format;
  /** What it lies in, innermost first. */
  containers: string[];
} & (
  | { kind: 'file'; file: FileContent /** Unwrapped, and not yet read. */; chunks: Chunks }
  | { kind: 'folder'; tree: TreeContent; path: string }
  | {
      kind: 'files';
      tree: TreeContent;
      path: string /** Where the scan has read them. */;
      inventory?: Inventory;
    }
);

export interface Level {
  /** The one that the plan names. */
  engine: EngineName | undefined;
  workspace: Workspace;
  /** The part of the plan's `inside` that is still to be followed, or ''. */
  inside: string;
  containers: string[];
  /** Hears of the outermost file, once it is read to its end. */
  onRead?: ((sha256: string, bytes: number) => void) | undefined;
}

const maxContainers = 8;

/** Enough for a damaged stream to reach the end of its block, where it gives an error that says more than its noise. */
const maxUnrecognisedBytes = 16 * 1024 * 1024;

export function identify(content: Content, level: Level): Promise<Identified> {
  return content.kind === 'file' ? identifyFile(content, level) : identifyTree(content, level);
}

async function identifyFile(file: FileContent, outer: Level): Promise<Identified> {
  const { workspace } = outer;
  const open = () => unwrap(checkedChunks(file, workspace.notes, outer.onRead), workspace.privateFolder);
  const opened = await open();
  const inside = file.isInside ? '' : outer.inside;
  const containers = [...opened.wrappers, ...outer.containers];
  const archive = await archiveIn({ name: file.name, opened, openAgain: open }, workspace);
  if (archive) return identifyTree(archive, { ...outer, inside, containers });

  if (outer.engine === 'files' && file.isInside) {
    throw new Problem(
      'engine_unknown',
      `${file.name} is one file, and the files engine takes a folder or an archive.`,
    );
  }
  const { engine, format } = await recogniseStream(opened, outer.engine);
  if (inside) {
    throw new Problem(
      'format_unsupported',
      `The backup is not an archive, so it has no ${inside} inside.`,
      'Leave out `inside`, or --path.',
    );
  }
  return { kind: 'file', engine, format, containers, file, chunks: opened.chunks };
}

async function recogniseStream({ head, chunks }: Unwrapped, engine: EngineName | undefined) {
  try {
    return recognise(head, engine);
  } catch (error) {
    if ((error as Problem).code === 'backup_unrecognised') await drain(chunks, maxUnrecognisedBytes);
    throw error;
  }
}

async function identifyTree(tree: TreeContent, outer: Level): Promise<Identified> {
  const { engine, inside, workspace } = outer;
  if (outer.containers.length > maxContainers) {
    throw new Problem('format_unsupported', 'The backup is archives within archives, too many deep.');
  }

  const files = {
    kind: 'files',
    engine: 'files',
    format: tree.format,
    containers: outer.containers,
    tree,
  } as const;
  const isPlainFiles = engine === 'files';
  if (isPlainFiles && !inside) return { ...files, path: '' };

  const marks = candidateEngines(engine).flatMap(({ folderMarks = [] }) => folderMarks);
  const scan = await Scan.of(tree, { inside, isPlainFiles, marks, workspace });
  const { outline, inventory } = scan;
  const expectations = { engine, isFolder: tree.format === 'folder', notes: workspace.notes };
  const choice = isPlainFiles ? files : await choose(outline, expectations);

  const containers = [tree.format, ...outer.containers];
  switch (choice.kind) {
    case 'files':
      return { ...files, path: outline.root, inventory };
    case 'folder':
      return { ...choice, containers, tree };
    case 'file':
      return identifyFile(fileIn(scan, choice.path), { engine, workspace, inside: '', containers });
  }
}
