import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { generatedFiles } from './files.ts';

for (const [path, text] of await generatedFiles()) {
  await writeFile(join(import.meta.dirname, '../..', path), text);
}
