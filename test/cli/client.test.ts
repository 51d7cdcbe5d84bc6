import { readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { folderWith } from '../support/folder.ts';
import { startSystem } from '../support/system.ts';
import { configurationFile, filePlan, shellOf, sqliteBackup } from './fixtures.ts';

let system;

beforeAll(async () => {
  system = await startSystem();
  await system.startExecutor();
});
afterAll(() => system?.stop());

function inProject(project) {
  return {
    ...shellOf(system, { RESTOREPROOF_PROJECT: project }),
    api: apiClient(system.url, system.token, project),
  };
}

test('diff shows drift, apply mends it, and only --prune removes', async () => {
  const { run, succeed, api } = inProject('drift');
  const folder = folderWith();
  const file = configurationFile(folder, { plans: [filePlan('a', 'a.db'), filePlan('b', 'b.db')] });

  expect(await run(`diff -f ${file}`)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('+ plan a\n+ plan b'),
  });
  expect((await api.get('plans')).items).toEqual([]);
  expect(await succeed(`apply -f ${folder}`)).toContain('2 created');
  expect((await api.get('plans/a')).definition.source.path).toBe(join(folder, 'a.db'));
  expect(await succeed(`diff -f ${file}`)).toBe('Nothing to change, 2 unchanged.\n');

  configurationFile(folder, { plans: [filePlan('a', 'a.db', { timeout: '1h' })] });
  expect(await succeed(`apply -f ${file}`)).toContain(
    '~ plan a\n    timeout: "2h" -> "1h"\n? plan b is only on the server',
  );
  expect(await run(`apply -f ${file} --owner other`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--adopt'),
  });
  expect(await succeed(`apply -f ${file} --prune`)).toContain('- plan b');
  expect(await succeed('changes --limit 1')).toMatch(/^TIME.*\n\S+ +admin +plan\.remove +b\n$/);
});

test('a list follows every page', async () => {
  const { json, api } = inProject('many');
  await api.apply({ plans: Array.from({ length: 501 }, (_, at) => filePlan(`p${at}`, '/a')) });
  expect(new Set((await json('plans')).map((plan) => plan.name)).size).toBe(501);
});

describe('run --wait', () => {
  test('exits with the verdict, and shows the evidence as harmless text', async () => {
    const { run, succeed, json } = shellOf(system);
    const folder = folderWith();
    const good = sqliteBackup(folder, { table: 'orders\x1b[2J' });
    const cut = sqliteBackup(folder, { name: 'cut.db' });
    truncateSync(cut, 5000);
    await system.api.apply({ plans: [filePlan('good', good), filePlan('cut', cut)] });

    const passed = await succeed('run good --wait');
    expect(passed).toMatch(/3 {2}\S*orders\\u001b\[2J.*\nPASSED/s);
    expect(passed).not.toContain('\x1b');

    const failed = await run('run cut --wait --json');
    const { id, status } = JSON.parse(failed.stdout);
    expect([failed.code, status]).toEqual([1, 'failed']);
    expect(await succeed(`checks show ${id}`)).toMatch(/Timeline.*queued.*FAILED.*Remedy/s);
    expect(await json('checks --status failed')).toMatchObject([{ id }]);
    expect(await succeed('plans')).toMatch(/\ncut +failing .*\ngood +proven /);
  });

  test('says why a check waits, and gives no verdict at its timeout', async () => {
    const { run, succeed, json, api } = inProject('idle');
    await api.apply({ plans: [filePlan('a', '/a')] });

    const { code, stderr } = await run('run a --timeout 1s --idempotency-key night-1');
    expect(code).toBe(3);
    expect(stderr).toContain('The project has no worker.');

    const { id } = await json('run a --idempotency-key night-1');
    expect(stderr).toContain(id);
    await succeed(`checks cancel ${id}`);
    expect((await api.get(`checks/${id}`)).status).toBe('cancelled');
  });

  test('outlasts a restart of the scheduler', async () => {
    const { run, api } = inProject('restart');
    await api.apply({ plans: [filePlan('a', '/a')] });
    const waiting = run('run a --wait');
    const { items } = await api.untilRead('checks', ({ items }) => items.length > 0);

    await system.scheduler.restart();
    await api.post(`checks/${items[0].id}/cancel`);
    expect(await waiting).toMatchObject({ code: 3, stdout: expect.stringContaining('Cancelled by admin') });
  });
});

test("a worker's life, from add to remove", async () => {
  const { run, succeed, json, api } = inProject('fleet');
  const file = join(system.directory, 'fra.identity.json');

  const added = await succeed('workers add fra --label site=fra --capacity 1');
  expect(added).toMatch(
    /helm install \S+ infra\/helm\/restoreproof-worker.*identity\.content=fra\.identity\.json/s,
  );
  expect(added).not.toContain(new URL(JSON.parse(readFileSync(file)).redisUrl).password);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  await system.startExecutor({ identity: file });
  const accepting = () => api.untilRead('workers/fra', (worker) => worker.accepting);
  await accepting();
  expect(await succeed('workers')).toMatch(/\nfra +accepting +0\/1 +site=fra /);
  expect(await succeed('workers logs fra --tail 10')).toContain('"msg"');

  expect(await json('workers drain fra')).toMatchObject({ state: 'draining' });
  expect(await json('workers resume fra')).toMatchObject({ state: 'accepting' });
  expect(await json('workers update fra --capacity none')).toMatchObject({
    labels: { site: 'fra' },
    capacity: { configured: null },
  });
  expect(await json('workers revoke fra')).toMatchObject({ access: 'revoked', online: false });
  await succeed('workers rotate fra');
  await accepting();

  await succeed('workers remove fra');
  expect(await run('workers show fra')).toMatchObject({ code: 2 });
});

test('a worker is not added when its identity could not be kept', async () => {
  const { run, api } = inProject('careful');
  const folder = folderWith({ taken: 'mine' });

  expect(await run(`workers add a -o ${folder}/taken`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists already'),
  });
  expect(await run(`workers add a -o ${folder}/no/such`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Cannot write'),
  });
  expect((await api.get('workers')).items).toEqual([]);

  expect((await run(`workers rotate a -o ${folder}/taken`)).code).toBe(2);
  expect(readdirSync(folder)).toEqual(['taken']);
  expect(readFileSync(`${folder}/taken`, 'utf8')).toBe('mine');
});

test('a token shows when it was last used, and stops when it expires, as do its sign-ins', async () => {
  const { run, succeed, api } = inProject('expiry');
  const lasting = await succeed('tokens create lasting --role viewer --expires-in 90d');
  const shown = async () => (await api.get('tokens')).items.find(({ name }) => name === 'lasting');
  const { createdAt, expiresAt, lastUsedAt } = await shown();
  expect([Date.parse(expiresAt) - Date.parse(createdAt), lastUsedAt]).toEqual([90 * 86_400_000, undefined]);

  expect((await run('tokens', { RESTOREPROOF_TOKEN: lasting })).stderr).toContain('role is viewer');
  await expect.poll(shown).toHaveProperty('lastUsedAt');
  expect(await succeed('tokens')).toMatch(/\nlasting .* (ago|just now) +in (89|90)d/);

  const { token } = await api.post('tokens', { name: 'brief', role: 'viewer', expiresIn: '5s' });
  const browser = apiClient(system.url, undefined, 'expiry');
  const { headers } = await browser.send('POST', '/v1/sign-in', { token }, { 'restoreproof-console': '1' });
  const cookie = headers.get('set-cookie').split(';')[0];
  await expect.poll(async () => (await browser.send('GET', 'plans', undefined, { cookie })).status).toBe(401);
  expect(await run('plans', { RESTOREPROOF_TOKEN: token })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('The token brief expired'),
  });
});

test('a token is printed alone, does what its role allows, and stops when revoked', async () => {
  const { run, succeed, api } = inProject('access');
  await api.apply({ plans: [filePlan('a', '/a')] });
  const asJob = { RESTOREPROOF_TOKEN: await succeed('tokens create job --role trigger --plan a') };

  expect(await succeed('tokens')).toMatch(/\njob +\w+ +trigger .* a\n/);
  expect((await run('run a', asJob)).code).toBe(0);
  expect(await run('plans', asJob)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('role is trigger'),
  });
  await succeed('tokens revoke job');
  expect(await run('run a', asJob)).toMatchObject({ code: 2, stderr: expect.stringContaining('revoked') });
});
