import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { program } from '../support/processes.ts';

/** Exits while a compiler thread is at work on a long function, and the heap is past its limit. */
const exitingBadly = `
  const { exit } = process;
  process.exit = (...code) => {
    const long = new Function('x', 'x = (x * 3) % 7;'.repeat(20_000));
    for (let turn = 0; turn < 300_000; turn++) globalThis.garbage = new Array(20);
    for (let turn = 0; turn < 12; turn++) long(turn);
    globalThis.kept = Buffer.alloc(60 * 2 ** 20);
    process.stderr.write('Exiting badly.');
    exit(...code);
  };`;

test.for([
  ['restoreproof.js', ['--version']],
  ['verifier.js', []],
  ['restore.cjs', ['.', '--ahead']],
  ['client.cjs', ['commands', '.']],
  ['pod.js', ['enter']],
])('%s ends even while V8 compiles on a full heap', ([name, args]) => {
  const cwd = folderWith({ 'exit.cjs': exitingBadly });
  const path = join(dirname(program), name);
  const ended = spawnSync(process.execPath, ['--require', './exit.cjs', path, ...args], {
    cwd,
    env: { RESTOREPROOF_COMMANDS: '[]' },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
    timeout: 60_000,
    killSignal: 'SIGKILL',
  });

  expect(ended).toMatchObject({ signal: null, stderr: expect.stringContaining('Exiting badly.') });
});
