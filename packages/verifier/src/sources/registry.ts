import type { Source } from '@restoreproof/workflows/schemas/source';
import * as file from './file/file.ts';
import type { Backup, ListBackups, SourceContext } from './source.ts';

/** Loaded on demand: the S3 client alone takes longer to load than a small check takes to run. */
const sources: { [Type in Source['type']]?: () => Promise<{ listBackups: ListBackups<Type> }> } = {
  file: async () => file,
};

export async function listBackups(source: Source, context: SourceContext): Promise<Backup[]> {
  const loaded = await sources[source.type]?.();
  if (!loaded) throw new Error(`No source of type ${source.type}`);
  return (loaded.listBackups as ListBackups<Source['type']>)(source, context);
}
