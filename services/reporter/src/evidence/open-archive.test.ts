import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith } from '../../../../test/support/folder.ts';
import { openArchive } from './open-archive.ts';

test('a write that fails leaves no file behind, and names only the folder', async () => {
  const folder = folderWith({ 'check.json/in-the-way': '' });
  const archive = await openArchive(folder, {});

  await expect(archive.put('check.json', '{}')).rejects.toThrow(
    `The folder ${folder} cannot be written (EISDIR).`,
  );
  expect(readdirSync(folder)).toEqual(['check.json']);
});
