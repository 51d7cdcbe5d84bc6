import { chmod, mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { sqlitePlans } from '../support/example-plans.ts';
import { freePort } from '../support/ports.ts';
import { processesIn, program, runCommand, startProcess } from '../support/processes.ts';
import { startReceiver } from '../support/receiver.ts';
import { startRedis } from '../support/redis.ts';
import { lacks } from '../support/requirements.ts';
import { until } from '../support/wait.ts';

let directory;
let data;
let receiver;
let up;

async function startUp(environment = {}, more = []) {
  const port = await freePort();
  const args = ['up', '--data', data, '--port', String(port), '-f', join(directory, 'plans.yaml'), ...more];
  up = startProcess([program, ...args], environment);
  await until('up', () => up.output().includes('is up')).catch(() => expect.fail(up.output()));
  return apiClient(`http://127.0.0.1:${port}`, /RESTOREPROOF_TOKEN=(\S+)/.exec(up.output())[1]);
}

async function redisProcessId() {
  const redis = new Redis(join(data, 'redis', 'redis.sock'));
  const info = await redis.info('server');
  redis.disconnect();
  return Number(/process_id:(\d+)/.exec(info)[1]);
}

beforeEach(async () => {
  directory = await mkdtemp(join(tmpdir(), 'restoreproof-up-'));
  data = join(directory, 'my data');
  receiver = await startReceiver();
  const configuration = {
    version: 1,
    plans: Object.values(sqlitePlans(directory)).map((plan) => ({ ...plan, notify: ['all'] })),
    channels: [{ name: 'all', type: 'webhook', url: receiver.url, events: ['check.finished'] }],
  };
  await writeFile(join(directory, 'plans.yaml'), JSON.stringify(configuration));
});

afterEach(async () => {
  await up?.kill('SIGTERM');
  await receiver.stop();
  await rm(directory, { recursive: true });
});

test.each(['up alone', 'up and its Redis'])(
  'after kill -9 of %s, each of twenty checks gets one right verdict and its webhook',
  async (victims) => {
    const api = await startUp();
    const redisId = await redisProcessId();
    const plans = Array.from({ length: 20 }, (_, position) => (position % 4 === 0 ? 'broken' : 'good'));
    const ids = await Promise.all(plans.map(api.enqueue));
    await api.untilRead('checks?status=running', ({ items }) => items.length > 0, { intervalMs: 5 });

    if (victims !== 'up alone') process.kill(redisId, 'SIGKILL');
    await up.kill();
    up.start();

    for (const [position, id] of ids.entries()) {
      const status = plans[position] === 'good' ? 'passed' : 'failed';
      expect((await api.settled(id)).status).toBe(status);

      const webhooks = () => receiver.ofType('check.finished').filter(({ data }) => data.id === id);
      await expect.poll(() => webhooks().at(-1)?.data.status).toBe(status);
      expect(new Set(webhooks().map((webhook) => webhook.id)).size).toBe(1);
    }
    expect((await api.get('workers/local')).slots).toEqual([]);
    expect(await readdir(join(data, 'workloads', 'default', 'local'))).toEqual([]);
    expect(processesIn(join(data, 'workloads'))).toEqual([]);
    expect(processesIn('redis-server').map(({ pid }) => pid)).not.toContain(redisId);
  },
);

test('its Redis is durable, private, started again when it dies, and gone after Ctrl-C', async () => {
  const api = await startUp();
  const redis = new Redis(join(data, 'redis', 'redis.sock'));
  const settings = [];
  for (const name of ['port', 'appendonly', 'appendfsync', 'maxmemory-policy'])
    settings.push((await redis.config('GET', name))[1]);
  redis.disconnect();
  expect(settings).toEqual(['0', 'yes', 'always', 'noeviction']);
  expect((await stat(join(data, 'redis'))).mode & 0o777).toBe(0o700);

  process.kill(await redisProcessId(), 'SIGKILL');
  expect((await api.settled(await until('the API', () => api.enqueue('good')))).status).toBe('passed');

  const redisId = await redisProcessId();
  await up.kill('SIGINT');
  expect(processesIn('redis-server').map(({ pid }) => pid)).not.toContain(redisId);
});

test('a second up is refused on the same folder, and on the same port', async () => {
  const { url } = await startUp();

  expect(await runCommand(['up', '--data', data, '--port', '0'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another "restoreproof up" uses'),
  });
  expect(await runCommand(['up', '--data', `${data} 2`, '--port', new URL(url).port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Choose another --port'),
  });
});

test("a folder whose path is too long for a socket's works, and --no-sandbox is in the evidence", async () => {
  data = join(directory, 'deep'.repeat(30));
  await chmod(directory, 0o711);
  const api = await startUp({}, ['--no-sandbox']);

  expect(await api.run('good')).toMatchObject({ status: 'passed', evidence: { sandbox: 'none' } });
});

test.skipIf(lacks('root', process.getuid() === 0))(
  'root without a sandbox hears which folder is closed to nobody',
  async () => {
    const api = await startUp({}, ['--no-sandbox']);

    expect(await api.run('good')).toMatchObject({
      status: 'infrastructure_error',
      reason: { message: expect.stringContaining(`may not enter ${directory}.`) },
    });
  },
);

test('where bubblewrap cannot run, it says so and offers --no-sandbox', async () => {
  const refusal = '#!/bin/sh\necho "bwrap: No permissions to create a namespace" >&2\nexit 1\n';
  await writeFile(join(directory, 'bwrap'), refusal, { mode: 0o755 });
  await chmod(directory, 0o755);

  const environment = { PATH: `${directory}:${process.env.PATH}` };
  expect(await runCommand(['up', '--data', data, '--port', '0'], { environment })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/No permissions to create a namespace\n.*--no-sandbox/),
  });
});

test('with a Redis URL, it uses that server and starts none', async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const api = await startUp({ RESTOREPROOF_REDIS_URL: redis.url });

  expect((await api.run('good')).status).toBe('passed');
  expect(await readdir(data)).not.toContain('redis');
});
