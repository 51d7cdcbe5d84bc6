import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../test/support/folder.ts';

const root = join(import.meta.dirname, '../..');

const proseOf = (file) => readFileSync(file, 'utf8').replace(/^ *```[\s\S]*?^ *```/gm, '');

/** As GitHub makes them. */
function anchorsIn(file) {
  return [...proseOf(file).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function brokenLinksIn(file) {
  const targets = [...proseOf(file).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return targets.filter((target) => {
    if (URL.canParse(target)) return false;
    const [path, anchor] = target.split('#');
    const linked = path ? join(dirname(file), path) : file;
    return !existsSync(linked) || (anchor !== undefined && !anchorsIn(linked).includes(anchor));
  });
}

const pages = globSync('**/*.md', { cwd: root, exclude: ['**/node_modules', 'dist'] });

test.each(pages)('the relative links in %s resolve', (page) => {
  expect(brokenLinksIn(join(root, page))).toEqual([]);
});

test('a missing file or heading is found', () => {
  const folder = folderWith({
    'a.md': '# Top\n[1](#top) [2](b.md#a-plans-health) [3](https://example.com) [4](c.md) [5](b.md#comment)',
    'b.md': "## A plan's `health`\n```sh\n# comment\n```",
  });
  expect(brokenLinksIn(join(folder, 'a.md'))).toEqual(['c.md', 'b.md#comment']);
});
