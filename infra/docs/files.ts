import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { dashboard } from '../grafana/dashboard.ts';
import { valuesSchemas } from '../helm/values-schemas.ts';
import { referencePages } from './pages.ts';

/** Every file that `./dev docs` writes, by its path in the repository. */
export async function generatedFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const [name, text] of Object.entries(await referencePages()))
    files.set(`docs/reference/${name}`, text);
  const documents = {
    ...valuesSchemas,
    // A chart can read no file outside its own folder.
    'infra/helm/restoreproof/files/rules.json': parse(
      await readFile(new URL('../alerts/rules.yaml', import.meta.url), 'utf8'),
    ),
    'infra/helm/restoreproof/files/dashboard.json': dashboard,
  };
  for (const [path, document] of Object.entries(documents))
    files.set(path, `${JSON.stringify(document, null, 2)}\n`);
  return files;
}
