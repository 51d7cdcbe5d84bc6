import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { generatedFiles } from './files.ts';

const root = join(import.meta.dirname, '../..');
const files = await generatedFiles();

test.each([...files])('%s is what ./dev docs writes', (path, text) => {
  expect(readFileSync(join(root, path), 'utf8'), 'Run ./dev docs').toBe(text);
});

test('docs/reference holds nothing else', () => {
  expect(globSync('docs/reference/*', { cwd: root }).filter((path) => !files.has(path))).toEqual([]);
});
