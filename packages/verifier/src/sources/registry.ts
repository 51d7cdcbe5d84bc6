import type { Source } from '@restoreproof/workflows/schemas';
import type { Backup, ListBackups, SourceContext } from './source.ts';

/** Each source is loaded on demand: the S3 client alone takes longer to load than a small check takes to run. */
export async function listBackups(source: Source, context: SourceContext): Promise<Backup[]> {
  const folder: { listBackups: ListBackups<Source['type']> } = await import(
    `./${source.type}/list-backups.ts`
  );
  return folder.listBackups(source, context);
}
