import type { Source } from '@restoreproof/workflows/schemas';
import * as file from './file/file.ts';
import type { Backup, ListBackups, SourceContext } from './source.ts';

/** Loaded on demand: the S3 client alone takes longer to load than a small check takes to run. */
const sources: { [Type in Source['type']]: () => Promise<{ listBackups: ListBackups<Type> }> } = {
  file: async () => file,
  s3: () => import('./s3/s3.ts'),
  https: () => import('./https/https.ts'),
  restic: () => import('./restic/restic.ts'),
  borg: () => import('./borg/borg.ts'),
};

export async function listBackups(source: Source, context: SourceContext): Promise<Backup[]> {
  const list = (await sources[source.type]()).listBackups as ListBackups<Source['type']>;
  return list(source, context);
}
