// Rewrites each chart's values.schema.json: ./dev exec node infra/helm/write-schemas.ts
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { valuesSchemas } from './values-schemas.ts';

for (const [path, schema] of Object.entries(valuesSchemas)) {
  await writeFile(join(import.meta.dirname, '../..', path), `${JSON.stringify(schema, null, 2)}\n`);
}
