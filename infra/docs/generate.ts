import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { valuesSchemas } from '../helm/values-schemas.ts';
import { referencePages } from './pages.ts';

for (const [name, text] of Object.entries(await referencePages())) {
  await writeFile(join(import.meta.dirname, '../../docs/reference', name), text);
}

for (const [path, schema] of Object.entries(valuesSchemas)) {
  await writeFile(join(import.meta.dirname, '../..', path), `${JSON.stringify(schema, null, 2)}\n`);
}
