import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { committedFrames } from './file.ts';

const pageSize = 512;
const [currentSalt, oldSalt] = ['current!', 'leftover'];

function frameOf(commits, salt) {
  const frame = Buffer.alloc(24 + pageSize, 0xff);
  frame.writeUInt32BE(commits ? 7 : 0, 4);
  frame.write(salt, 8);
  return frame;
}

test("counts a log's frames up to its last commit, and none that is cut or left from before", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'restoreproof-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, 'shop.db-wal');
  const header = Buffer.alloc(32);
  header.write(currentSalt, 16);

  const commits = fc.array(fc.boolean());
  const property = fc.asyncProperty(commits, commits, fc.nat(23 + pageSize), async (current, old, kept) => {
    await writeFile(file, [
      header,
      ...current.map((commits) => frameOf(commits, currentSalt)),
      ...old.map((commits) => frameOf(commits, oldSalt)),
      frameOf(true, currentSalt).subarray(0, kept),
    ]);
    expect(await committedFrames(file, pageSize)).toBe(current.lastIndexOf(true) + 1);
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 100 });
});
