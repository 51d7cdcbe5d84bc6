import { chmodSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { closedFolderAbove } from '../../packages/verifier/src/local/mounts.ts';
import { processesIn, program } from '../support/processes.ts';
import { findProgram, lacksPrograms } from '../support/requirements.ts';
import { until } from '../support/wait.ts';
import { fileOf, folderOf, shop } from './backups.ts';
import { expectOrders, start, verify } from './command.ts';
import { secret } from './markers.ts';
import { descendantsOf, isAlive, notesOf, pathWith, pathWithProbe } from './stand-in.ts';
import { brokenServer } from './stores/servers.ts';

const isRoot = process.getuid() === 0;

/** Open to every user, so that only the sandbox can keep the probe from it. */
function openBackup() {
  const file = fileOf(shop(3));
  chmodSync(dirname(file), 0o777);
  chmodSync(file, 0o644);
  return file;
}

async function startProbe(options = [], settings = {}) {
  const file = openBackup();
  const port = Number((await brokenServer()).split(':')[1]);
  const environment = { PATH: pathWithProbe({ file, port, secret }), RESTIC_PASSWORD: secret };
  return start(['verify', '--json', file, ...options], { environment, ...settings });
}

async function reachOf(check) {
  const notes = await notesOf(check);
  const reach = { ...JSON.parse(readFileSync(notes, 'utf8')), uid: statSync(notes).uid };
  check.child.kill('SIGTERM');
  await check.ended;
  return reach;
}

/** Runs a command as an ordinary user, and opens the way to the checkout and its tools for it. */
function asUser(uid) {
  const prefixes = [process.execPath, findProgram('bwrap'), program].map((path) =>
    join(realpathSync(path), '../..'),
  );
  const hidden = prefixes.filter(closedFolderAbove);
  return [
    ...['bwrap', '--dev-bind', '/', '/'],
    ...[...new Set(hidden.map(closedFolderAbove))].flatMap((folder) => ['--tmpfs', folder]),
    ...hidden.flatMap((path) => ['--bind', path, path]),
    ...['setpriv', `--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'],
  ];
}

describe.skipIf(lacksPrograms('bwrap', 'setpriv', 'sqlite3'))('the sandbox', () => {
  const nothing = { network: false, reads: false, writes: false, secret: false };

  test("gives a restore no network, no files, no credentials and none of root's rights", async () => {
    expect(await reachOf(await startProbe())).toEqual({ ...nothing, uid: isRoot ? 65534 : process.getuid() });
  });

  test('is what keeps them away', async () => {
    const reach = await reachOf(await startProbe(['--no-sandbox']));
    expect(reach).toMatchObject({ network: true, reads: true, writes: true });
  });

  test('works for an ordinary user', async () => {
    const evidence = await verify(openBackup(), { under: isRoot ? asUser(4242) : [] });
    expectOrders(evidence, 3);
    expect(evidence.sandbox).toBe('bubblewrap');
  });

  test('is required: where it cannot be made, nothing is restored until --no-sandbox, which is recorded', async () => {
    const refusal = 'bwrap: No permissions to create new namespace';
    const environment = { PATH: pathWith('bwrap', `#!/bin/sh\necho '${refusal}' >&2; exit 1`) };
    const refused = await verify(openBackup(), { environment });
    expect(refused).toMatchObject({
      verdict: 'infrastructure_error',
      facts: { complete: false },
      reason: {
        code: 'sandbox_unavailable',
        message: expect.stringContaining(refusal),
        remedy: expect.stringContaining('--no-sandbox'),
      },
    });

    const unconfined = await verify([openBackup(), '--no-sandbox'], { environment });
    expect(unconfined.sandbox).toBe('none');
    expect(unconfined.warnings.join()).toContain('without a sandbox');
  });

  test('stops a restore that outgrows the scratch limit', async () => {
    const dump = `PRAGMA foreign_keys=OFF;
      CREATE TABLE orders AS SELECT zeroblob(5000000);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;\nCOMMIT;\n`;
    expect(await verify([fileOf(dump), '--scratch-limit=1MB'])).toEndAs('scratch_full');
  });

  describe.each([[[]], [['--no-sandbox']]])('with options %j, nothing is left after', (options) => {
    async function expectNothingLeft(check, end) {
      await notesOf(check);
      const processes = descendantsOf(check.child.pid);
      expect(processes.length).toBeGreaterThan(1);
      end(check.child.pid);
      const result = await check.ended;
      await expect.poll(() => [...processes.filter(isAlive), ...readdirSync(check.temporary)]).toEqual([]);
      return result;
    }

    test.each([
      ['Ctrl-C', (pid) => process.kill(-pid, 'SIGINT'), 130],
      ['kill', (pid) => process.kill(pid, 'SIGTERM'), 143],
      ['kill -9', (pid) => process.kill(pid, 'SIGKILL'), null],
    ])('%s', async (_, end, code) => {
      const stdout = code ? expect.stringMatching(/^{\s+"error": .*Stopped before there was a verdict/s) : '';
      expect(await expectNothingLeft(await startProbe(options), end)).toMatchObject({ code, stdout });
    });
  });

  test('nothing is left after a timeout', async () => {
    const hanging = pathWith('sqlite3', '#!/bin/sh\nwhile :; do sleep 1; done');
    const evidence = await verify([openBackup(), '--timeout=2s'], { environment: { PATH: hanging } });
    expect(evidence).toEndAs('timeout');
    await expect.poll(() => processesIn(hanging.split(':')[0])).toEqual([]);
  });

  test('nothing is left after a kill while a tool waits for its store', async () => {
    const waiting = join(folderOf(), 'pid');
    const PATH = pathWith('restic', `#!/bin/sh\necho $$ >${waiting}; exec sleep 100`);
    const check = start(['verify', `restic:${folderOf()}`], { environment: { PATH } });
    const pid = await until('restic', () => readFileSync(waiting, 'utf8').trim());
    check.child.kill('SIGTERM');
    await check.ended;
    await expect.poll(() => [isAlive(pid), readdirSync(check.temporary)]).toEqual([false, []]);
  });
});
