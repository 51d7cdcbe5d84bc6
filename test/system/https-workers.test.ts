import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { newWorkerToken } from '@restoreproof/service-kit/worker-tokens';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { heldPlan, letGo, sqlitePlans } from '../support/example-plans.ts';
import { newIngress } from '../support/ingress.ts';
import { runCommand } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';

describe.skipIf(lacksPrograms('nginx', 'openssl'))('a worker with only a URL and a token', () => {
  let system;
  let ingress;
  let api;

  beforeAll(async () => {
    ingress = await newIngress({ idleSeconds: 3 });
    system = await startSystem({ environment: { RESTOREPROOF_PUBLIC_URL: ingress.url } });
    await ingress.serve([system.url]);
    api = system.api;
    await api.apply({ plans: [sqlitePlans(system.directory).good, heldPlan(system.directory)] });
  });
  afterAll(() => Promise.all([system?.stop(), ingress?.stop()]));

  async function startExecutor(environment, wait = true) {
    const executor = await system.startExecutor({}, { environment, wait });
    onTestFinished(() => executor.kill('SIGTERM'));
    return executor;
  }

  const readiness = async ({ url }) => (await fetch(`${url}/readyz`)).text();
  const tokenOf = async (name) => (await system.addHttpsWorker(name)).RESTOREPROOF_WORKER_TOKEN;
  const call = (token, route, body = {}) =>
    apiClient(system.url, token).send('POST', `/v1/link/${route}`, body);

  test('runs a check through HTTPS_PROXY and an ingress that ends quiet requests', async () => {
    const added = JSON.parse(
      (await system.cli(['workers', 'add', 'far', '--link', 'https', '--json'])).stdout,
    );
    expect(added).toMatchObject({
      url: ingress.url,
      identityFile: null,
      warnings: expect.any(Array),
      worker: { access: 'token' },
    });
    expect(existsSync(join(system.directory, 'far.identity.json'))).toBe(false);

    const proxy = await startProxy(ingress.url);
    const executor = await startExecutor({
      RESTOREPROOF_REDIS_URL: '',
      RESTOREPROOF_URL: added.url,
      RESTOREPROOF_WORKER_TOKEN: added.token,
      NODE_EXTRA_CA_CERTS: ingress.certificate,
      ...{ https_proxy: proxy.url, HTTPS_PROXY: proxy.url, no_proxy: '', NO_PROXY: '' },
    });
    await expect.poll(ingress.output).toContain('upstream timed out');

    expect(await api.run('good')).toMatchObject({ status: 'passed', executions: [{ worker: 'far' }] });
    expect(proxy.asked).toContain('CONNECT');
    expect(executor.output() + system.scheduler.output()).not.toContain(added.token);
  });

  test('keeps its running check through a revocation and a rotation, with no restart', async () => {
    const file = join(system.directory, 'token');
    const { RESTOREPROOF_WORKER_TOKEN: first, ...environment } = await system.addHttpsWorker(
      'steady',
      ingress,
    );
    await writeFile(file, first);
    const executor = await startExecutor({ ...environment, RESTOREPROOF_WORKER_TOKEN_FILE: file });
    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ status }) => status === 'running');

    const second = await api.post('workers/steady/rotate');
    expect([second.identity, second.worker.access]).toEqual([undefined, 'token']);
    expect([(await call(first, 'backlog')).status, (await call(second.token, 'backlog')).status]).toEqual([
      401, 200,
    ]);
    await api.post('workers/steady/revoke');
    expect((await call(second.token, 'backlog')).status).toBe(401);
    await expect.poll(() => readiness(executor)).toContain('rotated or revoked');

    const third = await api.post('workers/steady/rotate', { redisIdentity: 'none' });
    await writeFile(file, `\uFEFF${third.token}\r\n`);
    await letGo(system.directory);
    expect(await api.settled(id)).toMatchObject({ status: 'passed', attempts: 1 });
  });

  test('says what is wrong with its certificate or its token', async () => {
    const environment = await system.addHttpsWorker('careless', ingress);
    const executor = await startExecutor({ ...environment, NODE_EXTRA_CA_CERTS: '' }, false);
    await expect.poll(() => readiness(executor)).toContain('set NODE_EXTRA_CA_CERTS');

    const mistaken = { ...environment, RESTOREPROOF_WORKER_TOKEN: system.token };
    const { code, stderr } = await runCommand(['executor', '--port', '0'], { environment: mistaken });
    expect([code, stderr]).toEqual([2, expect.stringContaining("no worker's token")]);
  });

  test('has a token that opens nothing else, and that nothing else stands in for', async () => {
    const token = await tokenOf('narrow');
    const asWorker = apiClient(system.url, token);
    const unissued = newWorkerToken({ project: 'default', worker: 'narrow' });

    for (const path of ['plans', 'workers/narrow', '/v1/whoami', '/v1/export']) {
      expect((await asWorker.send('GET', path)).status, path).toBe(401);
    }
    for (const other of [system.token, unissued, undefined])
      expect((await call(other, 'backlog')).status).toBe(401);

    const redis = new Redis(system.redis.url);
    onTestFinished(() => redis.disconnect());
    expect(await redis.call('ACL', 'USERS')).toEqual(['default']);
    expect(await redis.hget('rp:scheduler:{default}:table:workers', 'narrow')).not.toContain(token);
  });

  test('is refused a message that is unreadable or too large, packed or not', async () => {
    const token = await tokenOf('bulky');
    const large = JSON.stringify({ message: 'x'.repeat(9_000_000) });
    const sendPacked = (body) =>
      fetch(`${system.url}/v1/link/observations`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${token}`,
          'content-type': 'application/json',
          'content-encoding': 'gzip',
        },
        body,
      });

    expect((await sendPacked(gzipSync(large))).status).toBe(413);
    expect((await sendPacked('no gzip')).status).toBe(400);
    expect((await call(token, 'claim-lease', { id: 'x'.repeat(2000) })).status).toBe(413);
    expect((await call(token, 'observations', { message: { schemaVersion: 1, epoch: 'one' } })).status).toBe(
      400,
    );
  });

  test('is slowed down when it sends too much, which costs neither its lease nor another worker', async () => {
    const [token, other] = [await tokenOf('chatty'), await tokenOf('quiet')];
    const message = { schemaVersion: 1, epoch: 0, observations: [] };
    const send = (sender, padding) => call(sender, 'observations', { message, padding });

    let answer;
    let accepted = -1;
    do {
      answer = await send(token, 'x'.repeat(8_000_000)).catch(() => send(token, ''));
      accepted += 1;
    } while (answer.status === 200 && accepted < 30);

    expect([answer.status, answer.headers.get('retry-after')]).toEqual([429, '1']);
    expect(accepted).toBeGreaterThanOrEqual(8);
    expect((await call(token, 'claim-lease', { id: 'process01' })).status).toBe(200);
    expect((await send(other, '')).status).toBe(200);
  });
});
