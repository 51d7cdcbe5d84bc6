import { valuesSchemas } from '../helm/values-schemas.ts';
import { referencePages } from './pages.ts';

/** Every file that `./dev docs` writes, by its path in the repository. */
export async function generatedFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const [name, text] of Object.entries(await referencePages()))
    files.set(`docs/reference/${name}`, text);
  for (const [path, schema] of Object.entries(valuesSchemas)) {
    files.set(path, `${JSON.stringify(schema, null, 2)}\n`);
  }
  return files;
}
