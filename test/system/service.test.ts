// `up` as a service. No systemd runs here: the unit is analysed, and its commands are run as systemd would run them.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fstatSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { sqlitePlans } from '../support/example-plans.ts';
import { folderWith } from '../support/folder.ts';
import { processesIn, program } from '../support/processes.ts';
import { startReceiver } from '../support/receiver.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { until } from '../support/wait.ts';

const execute = promisify(execFile);
const unit = join(import.meta.dirname, '../../infra/systemd/restoreproof.service');

/** A machine in a folder, with the command on its PATH and a file for its journal. */
function newMachine() {
  const root = folderWith({ 'etc/restoreproof/plans/plans.yaml': 'version: 1' });
  const command = `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n`;
  writeFileSync(join(root, 'restoreproof'), command, { mode: 0o755 });

  const stream = openSync(join(root, 'journal'), 'a');
  const { dev, ino } = fstatSync(stream, { bigint: true });
  const env = { PATH: `${root}:${process.env.PATH}`, JOURNAL_STREAM: `${dev}:${ino}` };
  const journal = () => readFileSync(join(root, 'journal'), 'utf8');
  const tokenFile = join(root, 'var/lib/restoreproof/admin-token');

  return {
    root,
    env,
    journal,
    tokenFile,
    token: () => readFileSync(tokenFile, 'utf8').trim(),
    configure: (content) =>
      writeFileSync(
        join(root, 'etc/restoreproof/plans/plans.yaml'),
        JSON.stringify({ version: 1, ...content }),
      ),
    commandsOf: (key) =>
      [...readFileSync(unit, 'utf8').matchAll(new RegExp(`^${key}=(.*)$`, 'gm'))].map(([, line]) =>
        line.replaceAll(/ \/(etc|var)\//g, ` ${root}/$1/`),
      ),
    async start(line) {
      const before = journal().length;
      const child = spawn('sh', ['-c', `exec ${line} --port 0`], { env, stdio: ['ignore', stream, stream] });
      const exited = once(child, 'exit');
      const stop = () => {
        child.kill('SIGTERM');
        return exited;
      };
      onTestFinished(stop);
      const [, url] = await until('up', () => /is up at (\S+),/.exec(journal().slice(before))).catch(() =>
        expect.fail(journal()),
      );
      return { url, stop, pid: child.pid };
    },
  };
}

test.skipIf(lacksPrograms('systemd-analyze'))('systemd finds no fault in the unit', async () => {
  const { stderr } = await execute('systemd-analyze', ['verify', '--man=no', unit]);
  expect(stderr).not.toContain('restoreproof');
});

test("the unit's commands start, reload and stop the server, and no token reaches the journal", async () => {
  const machine = newMachine();
  const { good, broken } = sqlitePlans(machine.root);
  machine.configure({
    plans: [good],
    channels: [{ name: 'chat', type: 'slack', url: { env: 'SLACK_URL' } }],
  });

  const [execStart] = machine.commandsOf('ExecStart');
  const { url, pid, stop } = await machine.start(execStart);
  const api = apiClient(url, machine.token());
  async function reload() {
    const before = machine.journal().length;
    for (const line of machine.commandsOf('ExecReload')) {
      await execute('sh', ['-c', line], { env: { ...machine.env, MAINPID: String(pid) } });
    }
    await expect.poll(() => machine.journal().slice(before)).toContain('Reloaded.');
  }

  expect(statSync(machine.tokenFile).mode & 0o777).toBe(0o600);
  expect(machine.journal()).toMatch(/warning: Channel chat cannot send .*SLACK_URL is not set/);
  expect((await api.run('good')).status).toBe('passed');

  // A new plan, and a channel whose file the reporter had not been given.
  const receiver = await startReceiver();
  onTestFinished(() => receiver.stop());
  const file = join(machine.root, 'hook');
  writeFileSync(file, receiver.url);
  machine.configure({ plans: [good, broken], channels: [{ name: 'hook', type: 'webhook', url: { file } }] });
  await reload();
  expect((await api.post('channels/hook/test')).status).toBe('delivered');

  // A mistake fails the reload itself, and a bare signal leaves the server as it was.
  machine.configure({ plans: [{ ...good, shedule: '0 5 * * *' }] });
  await expect(reload()).rejects.toMatchObject({
    stderr: expect.stringContaining('Did you mean "schedule"'),
  });
  process.kill(pid, 'SIGHUP');
  await expect.poll(machine.journal).toMatch(/The reload failed.*shedule/s);
  expect((await api.get('plans')).totals).toMatchObject({ proven: 1, unproven: 1 });

  // The manual's way to replace a lost or leaked token.
  machine.configure({ plans: [good] });
  rmSync(machine.tokenFile);
  await reload();
  await expect.poll(async () => (await api.send('GET', 'plans')).status).toBe(401);
  const token = machine.token();

  expect(await stop()).toEqual([0, null]);
  expect(processesIn(machine.root)).toEqual([]);
  const again = await machine.start(execStart);
  expect((await apiClient(again.url, token).get('plans/good')).health).toBe('proven');
  expect(machine.journal()).not.toContain('rp_');
});

test('a unit without --admin-token-file keeps the first token out of the journal too', async () => {
  const machine = newMachine();
  const { url } = await machine.start(`restoreproof up --data ${machine.root}/var/lib/restoreproof`);

  expect((await apiClient(url, machine.token()).get('/v1/whoami')).role).toBe('admin');
  expect(machine.journal()).toContain(machine.tokenFile);
  expect(machine.journal()).not.toContain('rp_');
});
