import { resolve } from 'node:path';
import { memberFinder } from '@restoreproof/workflows/fleet';
import type { LogSource, Source } from '@restoreproof/workflows/schemas';
import type { Backup, Dated, ListBackups, ListValues, OpenStore, SourceContext } from './source.ts';

interface Reader {
  listBackups: ListBackups<Source['type']>;
  /** Every source has it whose description has an `eachKeys` of the kind `text`. */
  listValues: ListValues<Source['type']>;
}

/** Each source is loaded on demand: the S3 client alone takes longer to load than a small check takes to run. */
function readerOf({ type }: Source): Promise<Reader> {
  return import(`./${type}/list-backups.ts`);
}

export async function listBackups(source: Source, context: SourceContext): Promise<Backup[]> {
  const backups = await (await readerOf(source)).listBackups(source, context);
  if (!source.member) return backups;

  const { name: member, pattern } = source.member;
  const memberOf = memberFinder(source.type === 'file' ? resolve(pattern) : pattern);
  return backups.filter(({ name }) => memberOf(name) === member);
}

export async function listValues(source: Source, key: string, context: SourceContext): Promise<Dated[]> {
  return (await readerOf(source)).listValues(source, key, context);
}

export function storeAt(source: LogSource): OpenStore {
  return async ({ signal }) =>
    source.type === 'file'
      ? (await import('./file/store.ts')).folderStore(source.path)
      : (await import('./s3/store.ts')).bucketStore(source, signal);
}
