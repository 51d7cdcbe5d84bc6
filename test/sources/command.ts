import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { evidenceSchema } from '@restoreproof/workflows/schemas';
import { expect, onTestFinished } from 'vitest';
import { program } from '../support/processes.ts';
import { fileOf, folderOf } from './backups.ts';
import { rowContents, secret } from './markers.ts';

/** Starts the built command with none of this machine's credentials. `under` is a command to run it with. */
export function start(args, { environment = {}, cwd = undefined, under = [] } = {}) {
  const temporary = folderOf();
  chmodSync(temporary, 0o777);
  const env = {
    PATH: process.env.PATH,
    HOME: folderOf(),
    TMPDIR: temporary,
    AWS_EC2_METADATA_DISABLED: 'true',
    ...environment,
  };
  const [first, ...rest] = [...under, process.execPath, program, ...args];
  const child = spawn(first, rest, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));

  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([stdout, stderr, [code]]) => ({ code, stdout, stderr }),
  );
  return { child, temporary, ended };
}

/** Whatever the outcome, no secret and no row is printed, and no scratch folder is left. */
export async function run(args, options) {
  const { temporary, ended } = start(args, options);
  const result = await ended;
  expect(result.stdout + result.stderr).not.toMatch(new RegExp(`${secret}|${rowContents}`));
  expect(readdirSync(temporary)).toEqual([]);
  return result;
}

const exitCodes = { passed: 0, failed: 1, infrastructure_error: 3 };

export async function verify(args, options) {
  const { code, stdout, stderr } = await run(['verify', '--json', ...[args].flat()], options);
  expect(stdout, stderr).not.toBe('');
  const evidence = evidenceSchema.parse(JSON.parse(stdout));
  expect(code).toBe(exitCodes[evidence.verdict]);
  return evidence;
}

export function verifyPlan(plan, options) {
  const file = fileOf(JSON.stringify({ version: 1, plans: [{ name: 'shop', ...plan }] }), 'plans.yaml');
  return verify(['--file', file], options);
}

expect.extend({
  /** `passed`, a verdict or a reason's code. */
  toEndAs({ verdict, reason }, expected) {
    return {
      pass: expected === verdict || expected === reason?.code,
      message: () => `Expected ${expected}, and got ${verdict}: ${JSON.stringify(reason)}`,
    };
  },
});

export function expectOrders(evidence, orders) {
  expect(evidence).toEndAs('passed');
  expect(evidence.facts.rows).toEqual({ orders });
}
