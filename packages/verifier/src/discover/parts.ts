// An application's backup holds databases and archives among its files. This says which of them belong to it.
import { posix } from 'node:path';
import { type EngineName, engineCatalogue, type Format } from '@restoreproof/workflows/catalogue';
import { candidateEngines, engineNamed } from '../engines/registry.ts';
import { isArchiveName, isDumpName, isPartial } from '../names.ts';
import { levelOf, type Outline } from './outline.ts';
import type { Sighted } from './survey.ts';

export type Part =
  | { kind: 'file' | 'archive'; path: string }
  | { kind: 'folder'; path: string; engine: EngineName; format: Format };

/** A name alone, or being an archive, makes a part only down to here. Further down lie what users have uploaded. */
const maxLevelOfNamed = 2;

/** The samples, schemas and caches that come with a program's code are not its data. */
const aside =
  /(^|\/)(\.?cache|\.git|node_modules|vendor|site-packages|plugins|themes|migrations|tests?|testdata|fixtures|examples?|samples?)\//i;

/** The parts among what lies in the folder `top`, with their full paths. A plan's engine leaves out those of others. */
export async function partsAmong(
  sighted: Sighted[],
  outline: Outline,
  top: string,
  named: EngineName | undefined,
): Promise<Part[]> {
  const own = sighted.filter(({ path }) => !aside.test(path) && !isPartial(path));
  const hasDump = own.some(({ signature }) => signature?.engine && isMeant(signature.engine, named));
  // SQL without a header is the named engine's, where nothing else is.
  const takesScripts = named !== undefined && engineNamed(named).scriptFormat !== undefined && !hasDump;

  const parts: Part[] = [];
  for (const member of own) {
    const path = posix.join(top, member.path);
    const kind = kindOf(member, named, takesScripts);
    if (kind) parts.push({ kind, path });
    for (const engine of member.isFolder ? candidateEngines(named) : []) {
      const format = await engine.recogniseFolder?.(outline.folder(path), named !== undefined);
      if (!format) continue;
      parts.push({ kind: 'folder', path, engine: engine.name, format });
      break;
    }
  }
  return parts;
}

function kindOf({ path, signature }: Sighted, named: EngineName | undefined, takesScripts: boolean) {
  if (!signature) return undefined;
  const { engine, isTar, isArchive, looksDamaged } = signature;
  if (engine) {
    const isOwn = engine === named || (engineNamed(engine).pathsAmongFiles?.test(path) ?? true);
    return isOwn && isMeant(engine, named) ? 'file' : undefined;
  }
  if (levelOf(path) > maxLevelOfNamed) return undefined;
  if (isTar || (isArchiveName(path) && (isArchive || looksDamaged))) return 'archive';
  return isDumpName(path) && (looksDamaged || takesScripts) ? 'file' : undefined;
}

function isMeant(engine: EngineName, named: EngineName | undefined): boolean {
  const familyOf = (name: EngineName) => engineCatalogue[name].family ?? name;
  return named === undefined || familyOf(engine) === familyOf(named);
}

/** Whether some differ only in their numbers, as the backups of several days do. */
export function isSeries(paths: string[]): boolean {
  return new Set(paths.map((path) => path.replace(/\d+/g, '0'))).size < paths.length;
}
