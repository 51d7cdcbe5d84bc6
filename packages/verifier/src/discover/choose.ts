// Which part of a folder or an archive is the backup, judged by its outline alone.
import { posix } from 'node:path';
import type { EngineName, Format } from '@restoreproof/workflows/catalogue';
import { candidateEngines } from '../engines/registry.ts';
import { listed, type Notes } from '../evidence.ts';
import { isRemark } from '../names.ts';
import { Problem } from '../problem.ts';
import type { Outline } from './outline.ts';
import { looksLikeBackup, survey } from './survey.ts';
import { notFollowed } from './tree-file.ts';

export type Choice =
  | { kind: 'file'; path: string }
  | { kind: 'folder'; path: string; engine: EngineName; format: Format }
  | { kind: 'files' };

interface Expectations {
  engine: EngineName | undefined;
  /** The source itself is a folder, where a stray file beside a dump is likelier than in an archive. */
  isFolder: boolean;
  notes: Notes;
}

export async function choose(outline: Outline, expectations: Expectations): Promise<Choice> {
  const { root } = outline;
  if (outline.file(root)) return { kind: 'file', path: root };
  if (!outline.hasFolder(root)) throw notFollowed(root);
  return chooseIn(outline, root, expectations);
}

async function chooseIn(outline: Outline, path: string, expectations: Expectations): Promise<Choice> {
  const folder = outline.folder(path);
  const { members } = folder;
  const [first] = members;
  if (members.length === 1 && first?.isFolder)
    return chooseIn(outline, posix.join(path, first.name), expectations);

  for (const engine of candidateEngines(expectations.engine)) {
    const format = await engine.recogniseFolder?.(folder, expectations.engine !== undefined);
    if (format) return { kind: 'folder', path, engine: engine.name, format };
  }

  const [sole, ...others] = members.length > 1 ? members.filter(({ name }) => !isRemark(name)) : members;
  if (sole && !sole.isFolder && others.length === 0) {
    const file = posix.join(path, sole.name);
    const signature = await outline.signature(file);
    const mustBeBackup = members.length === 1 && (expectations.engine || signature?.looksDamaged);
    if (mustBeBackup || looksLikeBackup(file, signature)) return { kind: 'file', path: file };
  }
  return chooseAmongSeveral(outline, path, expectations);
}

async function chooseAmongSeveral(
  outline: Outline,
  path: string,
  { engine, isFolder, notes }: Expectations,
): Promise<Choice> {
  const { dumps, backups, holdsOtherFiles } = await survey(outline, path);
  if (engine && dumps.length === 1 && dumps[0]) return { kind: 'file', path: posix.join(path, dumps[0]) };

  const remedy =
    'Name one of them with `inside` or --path, or with a glob. To check them as files, set the engine to files.';
  const expectsDatabase = engine || isFolder;
  if ((dumps.length > 0 && expectsDatabase) || (backups.length > 0 && !holdsOtherFiles)) {
    const message = `The folder holds backups among several files: ${listed(backups, 5)}.`;
    throw new Problem('engine_unknown', message, remedy);
  }
  if (engine)
    throw new Problem('no_backup', `The folder or archive holds no backup for ${engine} at its top.`, remedy);
  if (backups.length > 0) {
    notes.notProved.push(
      `That the backups among the files restore: ${listed(backups, 5)}. Name one with \`inside\` or --path.`,
    );
  }
  return { kind: 'files' };
}
