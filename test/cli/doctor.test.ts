import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { heldPlan } from '../support/example-plans.ts';
import { freePort } from '../support/ports.ts';
import { startReceiver } from '../support/receiver.ts';
import { spawnRedis } from '../support/redis.ts';
import { startSystem } from '../support/system.ts';
import { filePlan, shellOf, sqliteBackup } from './fixtures.ts';

async function ownSystem() {
  const redis = await spawnRedis({ args: ['--appendonly', 'yes'] });
  const system = await startSystem({ redis });
  onTestFinished(async () => {
    await system.stop();
    await redis.stop();
  });
  return { system, api: system.api, ...shellOf(system) };
}

test('doctor stops at each broken link in turn, until the chain is whole', { timeout: 400_000 }, async () => {
  const { system, api, run, succeed } = await ownSystem();
  async function expectBroken(link, words) {
    const { code, stdout } = await run('doctor --json');
    const last = JSON.parse(stdout).findings.at(-1);
    expect({ code, ...last }).toMatchObject({ code: 1, link, status: 'broken', remedy: expect.any(String) });
    expect(last.message).toContain(words);
  }

  await system.redis.kill();
  await expectBroken('Redis', 'Redis cannot be reached');
  await system.redis.start();
  await system.scheduler.ready();

  const redis = new Redis(system.redis.url);
  onTestFinished(() => redis.disconnect());
  await redis.config('SET', 'maxmemory', '1gb', 'maxmemory-policy', 'allkeys-lru');
  await expectBroken('Redis', 'allkeys-lru');
  await redis.config('SET', 'maxmemory-policy', 'noeviction');

  await expectBroken('reporter', 'No reporter took an event');
  await system.startReporter();

  const outcome = { owner: 'helm', revision: '7', message: 'FATAL: POST /apply: no such channel' };
  await api.request('PUT', 'last-apply', { ...outcome, status: 'failed' });
  await expectBroken('last apply', outcome.message);
  await api.request('PUT', 'last-apply', { ...outcome, status: 'succeeded', message: '1 created' });

  await expectBroken('workers', 'no worker');
  const identity = await system.addWorker('fra');
  const source = { type: 'file', path: join(system.directory, '*.db'), secret: 'nas' };
  const configure = (url) =>
    api.apply({
      plans: [{ name: 'orders', source, workers: { site: 'fra' }, notify: ['oncall'] }],
      channels: [{ name: 'oncall', type: 'webhook', url }],
    });
  await configure(`http://127.0.0.1:${await freePort()}/`);
  await expectBroken('workers', 'No worker has the labels site=fra');
  await succeed('workers update fra --label site=fra');

  await expectBroken('worker fra', 'never connected');
  await system.startExecutor({ identity, local: { secrets: system.directory } });
  await api.untilRead('workers/fra', (worker) => worker.accepting);

  await expectBroken('fra: source of orders', 'The secret nas cannot be read');
  mkdirSync(join(system.directory, 'nas'));
  await expectBroken('fra: source of orders', 'can read nothing at');
  sqliteBackup(system.directory);

  await run('channels test oncall');
  await expectBroken('channel oncall', 'Its last attempt failed');
  const receiver = await startReceiver();
  onTestFinished(() => receiver.stop());
  await configure(receiver.url);
  await succeed('channels test oncall');

  expect(await succeed('doctor')).toMatch(/^ok +scheduler.*ok +fra: sandbox.*No broken link/s);
});

test('doctor names every plan whose backup is missing, and goes on to the channels', async () => {
  const { system, api, run } = await ownSystem();
  await Promise.all([system.startReporter({ RESTOREPROOF_CHANNEL_ENV: 'HOOK' }), system.startExecutor()]);
  await api.untilRead('workers/local', ({ accepting }) => accepting);
  await api.apply({
    plans: [
      filePlan('a', '/missing/a'),
      filePlan('b', sqliteBackup(system.directory)),
      filePlan('c', '/missing/c'),
    ],
    channels: [{ name: 'oncall', type: 'slack', url: { env: 'HOOK' } }],
  });

  const { code, stdout } = await run('doctor --json');
  const statuses = Object.fromEntries(JSON.parse(stdout).findings.map(({ link, status }) => [link, status]));
  expect(code).toBe(1);
  expect(statuses).toMatchObject({
    'local: source of a': 'broken',
    'local: source of b': 'ok',
    'local: source of c': 'broken',
    'channel oncall': 'broken',
  });
});

test('doctor CHECK says why a check waits, and why it still holds its slot', async () => {
  const { system, api, run, succeed } = await ownSystem();
  const executor = await system.startExecutor({ capacity: 1 });
  await api.apply({ plans: [heldPlan(system.directory, 'slow')] });
  await api.untilRead('workers/local', ({ accepting }) => accepting);

  const { id: first, waiting } = await api.post('checks', { plan: 'slow' });
  expect(waiting?.message ?? '').not.toContain('Every slot is in use');
  await api.untilRead(`checks/${first}`, ({ status }) => status === 'running');
  const second = await api.enqueue('slow');
  expect(await succeed(`doctor ${second}`)).toMatch(
    new RegExp(`Every slot is in use.*Check ${first} of plan slow took it`, 's'),
  );
  expect(await run('workers remove local')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holds 1 slot'),
  });
  await api.post(`checks/${second}/cancel`);

  await executor.kill('SIGTERM');
  await api.untilRead('workers/local', (worker) => !worker.online);
  await api.post(`checks/${first}/cancel`);
  expect(await run(`doctor ${first}`)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/still holds its slot. Worker local is offline.*workers remove local/s),
  });

  await executor.restart();
  await api.settled(first);
  expect(await succeed(`doctor ${first}`)).toContain('It ended as cancelled, and holds no slot.');
});

test('a support bundle holds the timeline, the log and the diagnosis, and none of the planted secrets', async () => {
  const { system, api, succeed } = await ownSystem();
  const { directory } = system;
  const address = `127.0.0.1:${await freePort()}`;
  mkdirSync(join(directory, 'nas'));
  writeFileSync(join(directory, 'nas/RESTIC_PASSWORD'), 'PLANTED-secret-file');

  const identity = await system.addWorker('fra');
  await system.addWorker('away');
  const { token } = await api.post('tokens', { name: 'job', role: 'trigger' });
  await system.startReporter();
  await system.startExecutor(
    { identity, local: { secrets: directory } },
    { environment: { AWS_SECRET_ACCESS_KEY: 'PLANTED-variable' } },
  );

  const once = { attempts: 1, timeout: '2s', notify: ['hook'] };
  const plans = [
    filePlan('file', sqliteBackup(directory, { name: 'merger plans.db' }), {
      description: `Called with ${token}`,
    }),
    {
      name: 'web',
      source: { type: 'https', url: `https://me:PLANTED-url@${address}/a.db?sig=PLANTED-query` },
      ...once,
    },
    {
      name: 'repo',
      source: { type: 'restic', repository: `rest:http://me:PLANTED-repo@${address}/`, secret: 'nas' },
      ...once,
    },
  ];
  const channels = [
    {
      name: 'hook',
      type: 'webhook',
      url: `http://${address}/PLANTED-hook`,
      secret: 'whsec_PLANTEDPLANTEDPLANTED123',
    },
    {
      name: 'mail',
      type: 'email',
      url: `smtp://me:PLANTED-smtp@${address}`,
      from: 'a@example.com',
      to: 'b@example.com',
    },
  ];
  await api.apply({ plans, channels });
  const [, web] = await Promise.all(plans.map(({ name }) => api.run(name)));

  expect(await succeed('support-bundle -o all.json')).toContain('Left out the log of worker away');
  await succeed(`support-bundle ${web.id} -o one.json --redact-paths`);
  const [all, one] = ['all.json', 'one.json'].map((name) => readFileSync(join(directory, name), 'utf8'));

  const identityPassword = new URL(JSON.parse(readFileSync(identity)).redisUrl).password;
  for (const secret of ['PLANTED', token, system.token, identityPassword])
    expect(all + one).not.toContain(secret);
  expect(all).toContain('merger plans.db');
  expect(one).not.toMatch(/merger|plans\.db|a\.db/);

  const bundle = JSON.parse(one);
  expect(bundle.checks).toMatchObject([{ id: web.id, timeline: web.timeline }]);
  expect(bundle.workers.find(({ name }) => name === 'fra').log.lines.join()).toContain(web.executions[0].id);
  expect(bundle.diagnosis).toContainEqual(expect.objectContaining({ link: 'worker away', status: 'broken' }));
});
