import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { program } from './processes.ts';

/** Runs the built command at a real terminal, which util-linux's `script` provides. */
export function atTerminal(args, environment = {}) {
  const line = [process.execPath, program, ...args]
    .map((word) => `'${word.replaceAll("'", "'\\''")}'`)
    .join(' ');
  const child = spawn('script', ['--quiet', '--return', '--command', `exec ${line}`, '/dev/null'], {
    env: { PATH: process.env.PATH, TERM: 'dumb', SHELL: '/bin/sh', ...environment },
  });
  onTestFinished(() => void child.kill('SIGKILL'));

  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  return {
    type: (keys) => child.stdin.write(keys),
    shows: (pattern) => expect.poll(() => screen).toMatch(pattern),
    ended: once(child, 'close').then(([code]) => ({ code, screen })),
  };
}
