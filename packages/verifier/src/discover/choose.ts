// Which part of a folder or an archive is the backup, judged by its outline alone.
import { posix } from 'node:path';
import type { EngineName, Format } from '@restoreproof/workflows/catalogue';
import { candidateEngines } from '../engines/registry.ts';
import { listed, type Notes } from '../evidence.ts';
import { isRemark } from '../names.ts';
import { Problem } from '../problem.ts';
import type { Outline } from './outline.ts';
import { isSeries, type Part, partsAmong } from './parts.ts';
import { refuseRepositories } from './repositories.ts';
import { looksLikeBackup, type Survey, survey } from './survey.ts';
import { notFollowed } from './tree-file.ts';

export type Choice =
  | { kind: 'file'; path: string }
  | { kind: 'folder'; path: string; engine: EngineName; format: Format }
  | { kind: 'files'; parts: Part[] };

interface Expectations {
  engine: EngineName | undefined;
  /** The source itself is a folder, where a stray file beside a dump is likelier than in an archive. */
  isFolder: boolean;
  /** It was packed as one archive, and is no snapshot of whatever lay on a disk. */
  isArchive: boolean;
  /** It is an archive among an application's files, which may hold anything or nothing. */
  isPart: boolean;
  /** The data is to be kept, or logs are to follow, and only one database can take that. */
  wantsOne: boolean;
  notes: Notes;
}

/** Each gets a server of its own, and all run at once. */
const maxDatabases = 20;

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
    const isAlone = members.length === 1 && !expectations.isPart;
    const mustBeBackup = isAlone && (expectations.engine || signature?.looksDamaged);
    if (mustBeBackup || looksLikeBackup(file, signature)) return { kind: 'file', path: file };
  }
  return chooseAmongSeveral(outline, path, expectations);
}

const remedy =
  'Name one of them with `inside` or --path, or with a glob. To check them as files, set the engine to files.';

async function chooseAmongSeveral(
  outline: Outline,
  path: string,
  expectations: Expectations,
): Promise<Choice> {
  const { engine, isFolder, isArchive, isPart, wantsOne, notes } = expectations;
  refuseRepositories(outline.folder(path));
  const found = await survey(outline, path);
  const names = found.backups.map((backup) => backup.path);
  const [topDump] =
    engine && found.dumps.length === 1 ? found.dumps.map((name) => posix.join(path, name)) : [];

  const candidates = await partsAmong(found.backups, outline, path, engine);
  const archives = candidates.filter(({ kind }) => kind === 'archive');
  const allDatabases = candidates.filter(({ kind }) => kind !== 'archive');
  // The one that a plan's engine points at keeps its tables' names, whatever else turns up.
  const databases = allDatabases.filter((part) => topDump === undefined || part.path === topDump);

  const [sole] = databases.length === 1 ? databases : [];
  if (topDump && (isFolder || wantsOne || !sole)) return { kind: 'file', path: topDump };
  if (engine && wantsOne && sole) return sole.kind === 'folder' ? sole : { kind: 'file', path: sole.path };

  if (!topDump && holdsSeparateBackups(found, databases, expectations)) {
    const message = `The folder holds backups among several files: ${listed(names, 5)}.`;
    throw new Problem('engine_unknown', message, remedy);
  }
  const opensArchives = databases.length > 0 || isArchive;
  const parts = [...databases.slice(0, maxDatabases), ...(opensArchives ? archives : [])];
  if (engine && !isPart && (parts.length === 0 || wantsOne)) throw noBackupFor(engine);

  const others = names.filter((name) => !parts.some((part) => part.path === posix.join(path, name)));
  if (others.length > 0) notes.notProved.push(notRestored(others));
  return { kind: 'files', parts };
}

/** As those of several days or jobs are, and the parts of one application's backup are not. */
function holdsSeparateBackups(
  { dumps, backups, holdsOtherFiles }: Survey,
  databases: Part[],
  { engine, isFolder, isArchive, wantsOne }: Expectations,
): boolean {
  const holdsNothingElse = backups.length > 0 && !holdsOtherFiles;
  if (wantsOne)
    return holdsNothingElse || (isFolder && dumps.length > 0) || (!!engine && databases.length > 0);
  if (isFolder && dumps.length > 1) return true;
  if (!holdsNothingElse) return false;

  const isKnown = backups.some(
    ({ isFolder, signature }) => isFolder || signature?.engine || (isArchive && signature?.isArchive),
  );
  return (
    !isKnown || isSeries(backups.map(({ path }) => path)) || databases.length > (isFolder ? 1 : maxDatabases)
  );
}

export function noBackupFor(engine: EngineName): Problem {
  return new Problem('no_backup', `The folder or archive holds no backup for ${engine}.`, remedy);
}

export function notRestored(paths: string[]): string {
  return `That the backups among the files restore: ${listed(paths, 5)}. Name one with \`inside\` or --path.`;
}
