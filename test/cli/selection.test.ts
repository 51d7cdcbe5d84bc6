import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { startSystem } from '../support/system.ts';
import { filePlan, shellOf } from './fixtures.ts';

let system;

beforeAll(async () => {
  system = await startSystem();
});
afterAll(() => system?.stop());

const plans = [
  filePlan('shop-de', '/a', { labels: { team: 'shop', tier: '1' } }),
  filePlan('shop-fr', '/a', { labels: { team: 'shop', tier: '12' } }),
  filePlan('wiki', '/a', { labels: { team: 'docs' }, staleAfter: '1ms' }),
  filePlan('mail', '/a'),
];

async function projectWithPlans(project, wanted = plans) {
  const api = apiClient(system.url, system.token, project);
  await api.apply({ plans: wanted });
  return { api, ...shellOf(system, { RESTOREPROOF_PROJECT: project }) };
}

const namesOf = (items) => items.map((item) => item.name ?? item.plan);

test('plans are selected by names, globs, labels and health', async () => {
  const { api, json, run } = await projectWithPlans('listing');
  await api.untilRead('plans/wiki', ({ health }) => health === 'stale');
  const listed = async (query) => namesOf((await api.get(`plans?${query}`)).items);

  expect(namesOf(await json('plans mail shop-*'))).toEqual(['mail', 'shop-de', 'shop-fr']);
  expect(namesOf(await json('plans --label team=shop --label tier=1'))).toEqual(['shop-de']);
  expect(namesOf(await json('plans --health stale --health failing'))).toEqual(['wiki']);
  expect(await listed('names=*i*&health=unproven')).toEqual(['mail']);
  expect(await listed('labels=team=nobody')).toEqual([]);
  expect(await run('plans mail wikki')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no plan "wikki"'),
  });

  await api.apply({ plans: [filePlan('wiki', '/a', { labels: { team: 'shop' } })] });
  expect(await listed('labels=team=docs')).toEqual([]);
});

test('pause and resume act on a whole selection, or on nothing', async () => {
  const { api, json, run, succeed } = await projectWithPlans('pausing');
  const paused = async () => namesOf((await api.get('plans')).items.filter((plan) => plan.paused));

  for (const words of [
    'plans pause',
    'plans pause mail wikki',
    'plans pause none-*',
    'plans pause --label=',
  ]) {
    expect((await run(words)).code, words).toBe(2);
  }
  expect((await api.send('POST', 'plans/pause', { plans: { labels: {} } })).status).toBe(400);
  expect(await paused()).toEqual([]);

  expect(await succeed('plans pause --label team=shop')).toMatch(
    /^Paused plan shop-de.*\nPaused plan shop-fr/,
  );
  expect(await paused()).toEqual(['shop-de', 'shop-fr']);
  expect(await json('plans resume shop-de')).toMatchObject({ name: 'shop-de', paused: false });
  expect(await json('plans resume *-fr')).toMatchObject([{ name: 'shop-fr', paused: false }]);
});

test('one silence covers a selection', async () => {
  const { json, succeed } = await projectWithPlans('silencing');

  expect(await succeed('silences add --for 1h --label team=shop')).toContain('covers plans shop-de, shop-fr');
  expect(await json('silences add --for 1h --plan wiki --plan mail')).toMatchObject({
    plans: ['mail', 'wiki'],
  });
  expect(await json('silences add mail --for 1h')).toMatchObject({ plan: 'mail' });
});

test("run starts a check of each selected plan, within a trigger token's plans", async () => {
  const { api, json, run } = await projectWithPlans('running');
  const { token } = await api.post('tokens', { name: 'job', role: 'trigger', plans: ['shop-de', 'mail'] });
  const asJob = { RESTOREPROOF_TOKEN: token };

  expect((await run('run mail wiki', asJob)).stderr).toContain('reaches only these plans');
  expect((await run('run mail wikki')).code).toBe(2);
  expect((await run('run shop-* --backup /a')).code).toBe(2);
  expect((await api.get('checks')).items).toEqual([]);

  expect(namesOf(JSON.parse((await run('run shop-* --json', asJob)).stdout))).toEqual(['shop-de']);
  const first = await json('run mail --label team=shop shop-* --idempotency-key k');
  expect(first).toMatchObject([
    { plan: 'shop-de', replayed: false },
    { plan: 'shop-fr', replayed: false },
  ]);
  expect(await json('run shop-* --idempotency-key k')).toMatchObject(
    first.map(({ id }) => ({ id, replayed: true })),
  );
});

test('checks of hundreds of plans come newest first, page after page', async () => {
  const tenants = Array.from({ length: 250 }, (_, at) => filePlan(`tenant-${at}`, '/a'));
  const { api, json, run } = await projectWithPlans('history', [...tenants, ...plans]);
  await api.post('checks/batch', { plans: { names: ['*'] } });
  for (const plan of ['tenant-99', 'mail', 'tenant-0']) await api.enqueue(plan);

  const listed = [];
  for (let cursor = ''; cursor !== null; ) {
    const page = await api.get(`checks?names=tenant-*&limit=40${cursor && `&cursor=${cursor}`}`);
    listed.push(...page.items);
    cursor = page.nextCursor;
  }
  const all = await json('checks --since 1h');
  expect(listed.map(({ id }) => id)).toEqual(
    all.filter(({ plan }) => plan.startsWith('tenant-')).map(({ id }) => id),
  );
  expect(listed).toHaveLength(252);
  expect((await run('checks')).stderr).toContain('Only the newest 50');

  await api.request('DELETE', 'plans/mail');
  expect(namesOf(await json('checks mail wiki')).sort()).toEqual(['mail', 'mail', 'wiki']);
  expect(namesOf(await json('checks --label tier=1 --status queued'))).toEqual(['shop-de']);
  expect(await json('checks --plan never-made')).toEqual([]);
  expect((await run('checks shwo')).code).toBe(2);
});

test('checks and changes go back as far as --since says', async () => {
  const { api, json, run } = await projectWithPlans('since');
  const old = await api.post('checks', { plan: 'mail' });
  await expect.poll(Date.now).toBeGreaterThan(Date.parse(old.createdAt));
  const recent = await api.post('checks', { plan: 'wiki' });
  await api.post('plans/wiki/pause');

  expect(namesOf(await json(`checks --since ${recent.createdAt}`))).toEqual(['wiki']);
  expect(await json(`changes --since ${recent.createdAt}`)).toMatchObject([{ action: 'plan.pause' }]);
  expect((await api.get('changes?since=2020-01-01')).items).toHaveLength(5);
  expect((await run('checks --since yesterday')).stderr).toContain('Expected a duration such as 24h');
});
