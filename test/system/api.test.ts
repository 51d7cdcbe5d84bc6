import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { startSystem } from '../support/system.ts';

let system;
let api;

const plan = (name, fields = {}) => ({ name, source: { type: 'file', path: '/backups/*.dump' }, ...fields });
const inProject = (project) => apiClient(system.url, system.token, project);

beforeAll(async () => {
  system = await startSystem();
  api = system.api;
  await api.apply({ plans: [plan('shop'), plan('stock')] });
});
afterAll(() => system.stop());

describe('tokens', () => {
  async function signIn(name, role, fields = {}) {
    const { token } = await api.post('tokens', { name, role, ...fields });
    return Object.assign(apiClient(system.url, token), { token });
  }

  test.each([
    ['viewer', [200, 403, 403, 403, 403]],
    ['trigger', [403, 202, 403, 403, 403]],
    ['responder', [200, 202, 200, 403, 403]],
    ['operator', [200, 202, 200, 200, 403]],
    ['admin', [200, 202, 200, 200, 200]],
  ])('a %s may read, run, operate, configure and administer as its role says', async (role, statuses) => {
    const { send } = await signIn(role, role);
    const answers = [
      await send('GET', 'plans'),
      await send('POST', 'checks', { plan: 'shop' }),
      await send('POST', 'plans/shop/resume'),
      await send('POST', 'apply', { plans: [] }),
      await send('GET', 'tokens'),
    ];

    expect(answers.map(({ status }) => status)).toEqual(statuses);
    expect((await send('GET', '/v1/projects/another/plans')).status).toBe(403);
  });

  test('a responder can loosen no plan, and remove none', async () => {
    const { send } = await signIn('on-call', 'responder');
    const answers = [
      await send('DELETE', 'plans/stock'),
      await send('POST', 'plans/stock/rebaseline'),
      await send('POST', 'plans/rebaseline', { plans: { names: ['*'] } }),
      await send('PUT', 'last-apply', {}),
    ];

    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect((await send('POST', 'silences', { plan: 'stock', duration: '1h' })).status).toBe(201);
  });

  test('every route of the API asks for one', async () => {
    const { paths } = await api.get('/openapi.json');
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods)
        .filter(([, { security }]) => path.startsWith('/v1/projects') || security.length > 0)
        .map(([method]) => [method.toUpperCase(), path.replaceAll(/{\w+}/g, 'default')]),
    );
    expect(routes.length).toBeGreaterThan(25);

    for (const [method, path] of routes) {
      expect((await apiClient(system.url, 'rp_wrong').send(method, path)).status, `${method} ${path}`).toBe(
        401,
      );
    }
  });

  test("a trigger token runs only its own plans, on backups that match the plan's source", async () => {
    const { send } = await signIn('backup-job', 'trigger', { plans: ['shop'] });
    const statusOf = async (body) => (await send('POST', 'checks', body)).status;

    expect(await statusOf({ plan: 'shop', backup: '/backups/monday.dump' })).toBe(202);
    expect(await statusOf({ plan: 'stock' })).toBe(403);
    expect(await statusOf({ plan: 'shop', backup: '/etc/monday.dump' })).toBe(400);
    expect(await statusOf({ plan: 'shop', backup: '/backups/../backups/monday.dump' })).toBe(400);
    expect((await send('GET', `checks/${await api.enqueue('stock')}`)).status).toBe(403);
  });

  test('one is stored only as a hash, and stops working when it is revoked', async () => {
    const { send, token } = await signIn('temporary', 'viewer');
    const redis = new Redis(system.redis.url);
    const stored = JSON.stringify(await redis.hgetall('rp:scheduler:{_server}:table:tokens'));
    redis.disconnect();
    expect(stored).toContain('temporary');
    expect(stored).not.toContain(token);

    await api.request('DELETE', 'tokens/temporary');
    expect((await send('GET', 'plans')).status).toBe(401);
    expect((await api.get('changes')).items[0]).toMatchObject({ by: 'admin', action: 'token.revoke' });
  });
});

describe('bad requests', () => {
  test.each([
    ['{"plan": ', 400, /JSON/],
    [{ plan: 'shop', colour: 'red' }, 400, /colour/],
    [{ plan: 'nothing' }, 404, /no plan "nothing"/],
    [{ plan: 'shop', backup: 'x'.repeat(100_000) }, 413, /larger than 64 kB/],
  ])('case %# is answered with a problem, and makes no check', async (body, status, detail) => {
    const before = await api.get('checks');
    const answer = await api.send('POST', 'checks', body);

    expect(answer.headers.get('content-type')).toMatch('application/problem+json');
    expect(answer.body).toMatchObject({ status, detail: expect.stringMatching(detail) });
    expect(await api.get('checks')).toEqual(before);
  });

  // These are cut short, so only a count that comes before the parser can give these answers.
  test.for([
    ['apply', `{"plans": [${'{},'.repeat(20_001)}`, /plans: Too big: expected 20000 items/],
    ['apply', `{"channels": [${'{},'.repeat(201)}`, /channels: Too big: expected 200 items/],
    ['apply', `{"plans": [{"labels": {${'"a": 0,'.repeat(1001)}`, /plans: Too big: expected 1000 keys/],
    ['/v1/import', `{"rows": [${'{},'.repeat(501)}`, /rows: Too big: expected 500 items/],
  ])('a body with too much in it is refused by its count: %s, case %$', async ([path, body, detail]) => {
    expect((await api.send('POST', path, body)).body).toMatchObject({
      status: 400,
      detail: expect.stringMatching(detail),
    });
  });

  test('of many bad plans the first twenty are named, and the next apply is read in full', async () => {
    const project = inProject('many-faults');
    const plans = Array.from({ length: 100 }, (_, number) => plan(`plan-${number}`));
    const spoilt = plans.map((good, number) => (number % 2 ? { ...good, attempts: 0 } : good));

    const { body } = await project.send('POST', 'apply', { plans: spoilt });
    expect(body.errors.map(({ pointer }) => pointer)).toEqual(
      Array.from({ length: 20 }, (_, number) => `#/plans/${2 * number + 1}/attempts`),
    );
    expect((await project.apply({ plans, dryRun: true })).differences).toHaveLength(100);
    await expect(project.apply({ plans: [...plans, plans[0]] })).rejects.toThrow(/used twice/);
  });

  test('an apply with one bad plan writes none', async () => {
    const project = inProject('atomic');
    const answer = await project.send('POST', 'apply', {
      plans: [plan('one'), plan('two', { notify: ['nobody'] })],
    });

    expect(answer.body.detail).toMatch(/two notifies "nobody"/);
    expect((await project.get('plans')).items).toEqual([]);
  });
});

test('an Idempotency-Key gives one check, however many schedulers are asked at once', async () => {
  const second = apiClient((await system.startScheduler()).url, system.token);
  const headers = { 'idempotency-key': 'monday' };
  const asked = [api, second, api, second].map(({ request }) =>
    request('POST', 'checks', { plan: 'shop' }, headers),
  );

  expect(new Set((await Promise.all(asked)).map(({ id }) => id)).size).toBe(1);
  expect((await api.send('POST', 'checks', { plan: 'stock' }, headers)).status).toBe(409);
});

test('pages of checks are newest first, and miss none', async () => {
  const project = inProject('paged');
  await project.apply({ plans: [plan('shop')] });
  const made = [];
  for (let count = 0; count < 7; count += 1) made.push(await project.enqueue('shop'));

  const listed = [];
  for (let cursor = ''; cursor !== null; ) {
    const page = await project.get(`checks?limit=3${cursor && `&cursor=${cursor}`}`);
    listed.push(...page.items);
    cursor = page.nextCursor;
  }
  const times = listed.map(({ createdAt }) => createdAt);
  expect(listed.map(({ id }) => id).sort()).toEqual(made.sort());
  expect(times).toEqual(times.toSorted().reverse());
});

test('a check that no worker takes says why it waits, and ends at its queueTimeout', async () => {
  const project = inProject('lonely');
  await project.apply({ plans: [plan('shop', { workers: { site: 'fra' }, queueTimeout: '1s' })] });
  const { id, waiting } = await project.post('checks', { plan: 'shop' });

  expect(waiting).toMatchObject({ code: 'no_matching_worker', message: expect.stringContaining('site=fra') });
  expect(await project.get(`checks/${id}?wait=60s`)).toMatchObject({
    status: 'infrastructure_error',
    reason: { code: 'queue_timeout', message: expect.stringContaining('site=fra') },
  });
  expect((await project.send('POST', `checks/${id}/cancel`)).status).toBe(409);
  expect((await project.get('plans/shop')).health).toBe('unproven');
});

test('with two schedulers, a tick makes one check, and piles none on a check that has not finished', async () => {
  await system.startScheduler();
  const project = inProject('ticking');
  await project.apply({ plans: [plan('shop', { schedule: '* * * * * *' })] });

  const ticks = new Set();
  await project.untilRead('plans/shop', ({ nextRunAt }) => ticks.add(nextRunAt).size > 3);
  const { items } = await project.get('checks');
  expect(items).toMatchObject([{ status: 'queued', trigger: { type: 'schedule' } }]);

  await project.post(`checks/${items[0].id}/cancel`);
  const after = await project.untilRead('checks', (page) => page.items.length > 1);
  expect(after.items.map(({ status }) => status)).toEqual(['queued', 'cancelled']);
});
