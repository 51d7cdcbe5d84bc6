import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { commandList } from '../../packages/cli/src/command-list.ts';
import { folderWith } from '../support/folder.ts';
import { freePort } from '../support/ports.ts';
import { program, runCommand } from '../support/processes.ts';

async function serverThat(answers) {
  const server = createServer((_, response) => answers(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  return { environment: { RESTOREPROOF_URL: `http://127.0.0.1:${server.address().port}` } };
}

test('an older Node is told which version it needs', async () => {
  const older = `Object.defineProperty(process.versions, 'node', { value: '18.20.0' }); delete process.getBuiltinModule;`;
  const run = promisify(execFile)(process.execPath, ['--import', `data:text/javascript,${older}`, program]);
  await expect(run).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining(
      `needs Node ${manifest.engines.node.replace('>=', '')} or newer, and this is Node 18.20.0`,
    ),
  });
});

test('the help lists every command, and each one loads', async () => {
  const help = await runCommand(['--help']);
  expect(help.code).toBe(0);
  for (const commands of Object.values(commandList)) {
    for (const [name, [, load]] of Object.entries(commands)) {
      expect(help.stdout).toContain(`\n  ${name} `);
      expect((await load()).define).toBeTypeOf('function');
    }
  }
  expect((await runCommand(['help', 'workers'])).stdout).toContain('drain <name>');
});

test.for([
  [['aply'], 'Did you mean apply?'],
  [['workers', 'drian', 'a'], 'has no command "drian". It has list, show, add'],
  [['apply'], "required option '-f"],
  [['run', '../tokens'], 'Expected a name'],
  [['run', 'a', '--timeout', '10'], 'Expected a duration with a unit'],
  [['doctor', '--timeout', '1h'], 'Expected a duration from 1m to 4m'],
  [['workers', 'add', 'a', '--label', 'fra'], 'Expected KEY=VALUE'],
  [['validate', '-f', 'nowhere.yaml'], 'Cannot read nowhere.yaml: no such file'],
])('%j is wrong usage', async ([args, message]) => {
  const { environment } = await serverThat((response) => response.destroy());
  expect(await runCommand(args, { environment })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a setting that cannot be used is wrong usage, and is not repeated', async () => {
  const { code, stderr } = await runCommand(['plans'], {
    environment: { RESTOREPROOF_URL: `http://me:hunter2@127.0.0.1:${await freePort()}` },
  });
  expect({ code, stderr }).toEqual({
    code: 2,
    stderr: expect.stringContaining('RESTOREPROOF_URL: Expected'),
  });
  expect(stderr).not.toContain('hunter2');
});

test('a server that is not there gives no verdict', async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const { code, stderr } = await runCommand(['run', 'orders'], { environment: { RESTOREPROOF_URL: url } });
  expect(code).toBe(3);
  expect(stderr).toContain(`Cannot reach the server at ${url} (connect ECONNREFUSED`);
});

test.for([
  ['a sign-in page', (response) => response.end('<html>'), 'HTTP 200'],
  ['a gateway error', (response) => response.writeHead(502).end('<html>'), 'HTTP 502'],
  ['a redirect', (response) => response.writeHead(302, { location: '/login' }).end(), 'a redirect to /login'],
])('%s from a proxy is named as that', async ([, answer, words]) => {
  const { code, stderr } = await runCommand(['plans'], await serverThat(answer));
  expect(code).toBe(3);
  expect(stderr).toContain(`${words}) is not Restoreproof's`);
});

test('validate needs no server, and warns of a channel that it cannot see', async () => {
  const cwd = folderWith({
    'plans/a.yaml': 'version: 1\nplans: [{ name: a, source: { type: file, path: a.db }, notify: [oncall] }]',
  });
  expect(await runCommand(['validate', '-f', 'plans'], { cwd })).toEqual({
    code: 0,
    stdout: 'Valid: 1 plan and 0 channels for project default.\n',
    stderr: expect.stringContaining('Plan a notifies "oncall", which is not defined here'),
  });
});
