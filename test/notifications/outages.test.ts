import { utimes } from 'node:fs/promises';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { sqlitePlans } from '../support/example-plans.ts';
import { startSystem } from '../support/system.ts';
import { answerWith, startInbox } from './inbox.ts';
import { idlePlan, newProject } from './projects.ts';

let system;
let reporter;

beforeEach(async () => {
  system = await startSystem();
  reporter = await system.startReporter();
});
afterEach(() => system.stop());

const channelsFor = ({ url }, events) => [{ name: 'oncall', type: 'webhook', url, events }];

test('with reporters killed and the receiver down, each of 500 events arrives or is shown as undelivered', async () => {
  const inbox = await startInbox((response) => response.destroy());
  const project = await newProject(system, {
    plans: [idlePlan('orders')],
    channels: channelsFor(inbox, ['check.finished']),
  });
  const ids = [];
  const finishHundred = async () =>
    ids.push(...(await Promise.all(Array.from({ length: 100 }, () => project.finishCheck('orders')))));

  await finishHundred();
  await expect.poll(() => inbox.requests.length).toBeGreaterThanOrEqual(100);

  // The reporter dies with attempts under way, and events pile up without it.
  let hanging = 0;
  inbox.answer = () => hanging++;
  await finishHundred();
  await expect.poll(() => hanging).toBeGreaterThan(0);
  await reporter.kill();
  await finishHundred();

  const refused = new Set(ids.filter((_, position) => position % 30 === 0));
  inbox.answer = (response, { json }) => answerWith(refused.has(json.data.id) ? 410 : 200)(response);
  const [second] = await Promise.all([system.startReporter(), reporter.restart(), finishHundred()]);
  await Promise.all([finishHundred(), second.kill()]);

  await expect.poll(async () => (await project.deliveries()).length).toBe(500);
  await project.untilRead('channels/oncall', ({ pending }) => pending === 0);
  const arrived = new Set(inbox.accepted.map(({ json }) => json.data.id));
  const undelivered = (await project.deliveries('status=undelivered')).map(
    ({ notification }) => notification.data.id,
  );
  expect(new Set(undelivered)).toEqual(refused);
  expect([...arrived, ...undelivered].sort()).toEqual(ids.toSorted());
  expect(new Set(inbox.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(500);
});

test('with every worker stopped, a plan goes stale and alerts once, and recovers once after its next pass', async () => {
  const inbox = await startInbox();
  const plan = { ...sqlitePlans(system.directory).good, notify: ['oncall'], staleAfter: '1h' };
  const project = await newProject(system, { plans: [plan], channels: channelsFor(inbox) }, 'default');
  const executor = await system.startExecutor({ heartbeat: '1s' });
  const madeAgo = (minutes) => utimes(plan.source.path, new Date(), new Date(Date.now() - minutes * 60_000));
  await madeAgo(30);
  expect((await project.run('good')).status).toBe('passed');

  await executor.kill();
  await project.untilRead('workers/local', ({ online }) => !online);
  await expect.poll(inbox.types).toContain('worker.offline');
  // Brings the deadline to two seconds from now, however long the steps above took.
  const ageMs = Date.now() - Date.parse((await project.get('plans/good')).newestPassedBackupAt);
  await project.apply({ plans: [{ ...plan, staleAfter: `${ageMs + 2000}ms` }] });
  await project.untilRead(
    'deliveries?status=delivered',
    ({ items }) => items[0].notification.type === 'plan.stale',
  );

  await Promise.all([reporter.restart(), system.scheduler.restart()]);
  await madeAgo(0);
  await executor.restart();
  await project.run('good');
  await expect.poll(inbox.types).toContain('plan.recovered');

  const ofPlan = (await project.deliveries())
    .map(({ notification }) => notification)
    .filter(({ data }) => data.plan);
  expect(ofPlan.toReversed()).toMatchObject([
    { type: 'plan.stale', data: { offlineWorkers: ['local'], lastPassedAt: expect.any(String) } },
    { type: 'plan.recovered', data: { health: 'proven' } },
  ]);
  expect(inbox.types().filter((type) => type.startsWith('plan.'))).toEqual(['plan.stale', 'plan.recovered']);
});

test('an offline worker with 200 plans is one message', async () => {
  const inbox = await startInbox();
  const project = await newProject(system, { channels: channelsFor(inbox) });
  await project.post('workers', { name: 'fra' });
  await project.apply({
    plans: Array.from({ length: 200 }, (_, number) => idlePlan(`plan-${number}`, { staleAfter: '1ms' })),
  });

  await project.untilRead('plans', ({ totals }) => totals.stale === 200);
  await expect.poll(inbox.types).toContain('plan.stale');
  await project.post('channels/oncall/test');
  expect(inbox.types()).toEqual(['plan.stale', 'channel.test']);
  expect(inbox.accepted[0].json.data.summary).toMatch(/^\d+ plans are stale$/);
});

test('pings stop with the scheduler, and come back with it', async () => {
  const inbox = await startInbox();
  await newProject(system, { channels: [{ name: 'alive', type: 'ping', url: inbox.url, every: '1s' }] });
  await expect.poll(() => inbox.accepted.length).toBeGreaterThanOrEqual(2);

  await system.scheduler.kill();
  // Pings that went on, one a second, would never leave such a pause.
  await expect.poll(() => Date.now() - inbox.accepted.at(-1).at).toBeGreaterThan(3000);

  const before = inbox.accepted.length;
  await system.scheduler.restart();
  await expect.poll(() => inbox.accepted.length).toBeGreaterThan(before);
});
