// A fleet upgrades one cluster at a time, so the released executor must work with today's scheduler.
// Schedulers are replaced one at a time too.
import { execFileSync, spawnSync } from 'node:child_process';
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { heldPlan, sqlitePlans } from '../support/example-plans.ts';
import { freePort } from '../support/ports.ts';
import { runProgram, startProcess } from '../support/processes.ts';
import { startSystem } from '../support/system.ts';

const release = 'f99d6e4';
const root = join(import.meta.dirname, '../..');

const hasHistory = spawnSync('git', ['cat-file', '-e', release], { cwd: root }).status === 0;
if (!hasHistory) console.warn(`Skipped: this test builds commit ${release}, which a shallow clone lacks.`);

const outer = mkdtempSync(join(tmpdir(), 'restoreproof-release-'));
afterAll(() => rmSync(outer, { recursive: true, force: true }));

/** The release's own sources and build, with today's libraries and without the console. */
async function buildRelease() {
  const folder = join(outer, 'release');
  mkdirSync(join(folder, 'node_modules/@restoreproof'), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(outer, 'node_modules'));

  const archive = join(outer, 'release.tar');
  execFileSync('git', ['archive', '-o', archive, release, 'packages', 'services', 'infra', 'package.json'], {
    cwd: root,
  });
  execFileSync('tar', ['-xf', archive, '-C', folder]);
  for (const file of globSync(join(folder, '{packages,services}/*/package.json'))) {
    symlinkSync(dirname(file), join(folder, 'node_modules', JSON.parse(readFileSync(file, 'utf8')).name));
  }
  writeFileSync(join(folder, 'infra/build-console.ts'), 'export function buildConsole() {}');
  await runProgram(process.execPath, [join(folder, 'infra/build.ts')]);
  return join(folder, 'dist/restoreproof.js');
}

let building;
function releasedProgram() {
  building ??= buildRelease();
  return building;
}

test.skipIf(!hasHistory)(
  'the released executor takes a new identity, gives verdicts, stops a check and answers',
  async () => {
    const [program, system] = await Promise.all([releasedProgram(), startSystem()]);
    const { api, directory } = system;
    await api.apply({ plans: [...Object.values(sqlitePlans(directory)), heldPlan(directory)] });
    await system.cli(['workers', 'add', 'old']);

    const file = join(directory, 'old.yaml');
    writeFileSync(file, JSON.stringify({ identity: 'old.identity.json', local: { directory: 'workloads' } }));
    const executor = startProcess([program, 'executor', '--config', file, '--port', '0']);
    onTestFinished(() => executor.kill().then(system.stop));

    expect(await api.run('good')).toMatchObject({
      status: 'passed',
      evidence: { facts: { rows: { orders: 500 } } },
    });
    // The second check of a plan carries what the first one found.
    expect((await api.run('good')).status).toBe('passed');
    expect((await api.run('broken')).status).toBe('failed');

    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ status }) => status === 'running');
    await api.post(`checks/${id}/cancel`);
    expect((await api.settled(id)).status).toBe('cancelled');

    expect((await api.get('workers/old/logs?tail=50')).lines).toContainEqual(expect.stringContaining(id));
    expect(executor.output()).not.toContain('cannot be read');
  },
);

test.skipIf(!hasHistory)("the released scheduler shares a project and a worker with today's", async () => {
  const [program, system, port] = await Promise.all([
    releasedProgram(),
    startSystem(),
    freePort('127.0.0.1'),
  ]);
  const released = startProcess([program, 'scheduler', '--host', '127.0.0.1', '--port', String(port)], {
    RESTOREPROOF_REDIS_URL: system.redis.url,
    RESTOREPROOF_ADMIN_TOKEN: system.token,
  });
  onTestFinished(() => released.kill().then(system.stop));
  const apis = [apiClient(`http://127.0.0.1:${port}`, system.token), system.api];

  await apis[0].untilRead('plans', () => true);
  await apis[0].apply({ plans: [sqlitePlans(system.directory).good] });
  await system.startExecutor({ capacity: 2 });
  const ids = await Promise.all([...apis, ...apis, ...apis].map((api) => api.enqueue('good')));

  for (const id of ids) {
    expect(await system.api.settled(id)).toMatchObject({ status: 'passed', executions: [{}] });
  }
  for (const api of apis) expect((await api.get('workers/local')).slots).toEqual([]);
});
