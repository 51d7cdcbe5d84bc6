import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventQueue } from '@restoreproof/service-kit/queue-names';
import { openSender } from '@restoreproof/service-kit/queues';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { answerWith, startInbox } from './inbox.ts';
import { idlePlan, newProject } from './projects.ts';
import { startMailpit, startNtfy } from './servers.ts';

const hostile = '<!channel> *bold* <https://example.com|click>\r\nBcc: spy@example.com\r\n.\r\n<b>é</b>';
const checkId = 'c0ffee00c0ffee00c0ff';

let system;
let reporter;
let certificate;
let key;

beforeAll(async () => {
  system = await startSystem();
  [certificate, key] = ['certificate.pem', 'key.pem'].map((name) => join(system.directory, name));
  const request =
    'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-out', certificate, '-keyout', key], { stdio: 'ignore' });
  reporter = await system.startReporter({
    RESTOREPROOF_PUBLIC_URL: 'https://restoreproof.example.com',
    NODE_EXTRA_CA_CERTS: certificate,
  });
});
afterAll(() => system?.stop());

const projectWith = (channel) => newProject(system, { channels: [{ name: 'oncall', ...channel }] });
const linkIn = (project) => `https://restoreproof.example.com/projects/${project.name}/checks/${checkId}`;

/** Puts a failure and its recovery on the queue, with error text that a backup could have chosen. */
async function failAndRecover(project, message = hostile) {
  const redis = new Redis(system.redis.url, { maxRetriesPerRequest: null });
  await once(redis, 'ready');
  const plan = {
    plan: 'orders',
    checkId,
    lastPassedAt: '2026-03-01T05:00:00Z',
    newestPassedBackupAt: null,
    offlineWorkers: [],
  };
  const reason = { code: 'restore_failed', message, remedy: 'Make a new backup.' };
  const events = [
    { type: 'plan.failing', data: { ...plan, health: 'failing', previousHealth: 'proven', reason } },
    { type: 'plan.recovered', data: { ...plan, health: 'proven', previousHealth: 'failing', reason: null } },
  ].map((event, sequence) => ({
    ...event,
    id: `event000${sequence}`,
    sequence,
    notify: ['oncall'],
    timestamp: new Date().toISOString(),
  }));

  const sender = openSender(eventQueue, redis);
  await sender.send({ project: project.name, events });
  await sender.close();
  redis.disconnect();
  await project.untilRead('deliveries?status=delivered', ({ items }) => items.length === 2);
}

test('Slack gets what is wrong as plain text, and only our link as markup', async () => {
  const inbox = await startInbox();
  const project = await projectWith({ type: 'slack', url: inbox.url });
  await failAndRecover(project);

  const [alarm, recovery] = inbox.accepted.map(({ json }) => json);
  const texts = alarm.blocks.flatMap(({ text, elements }) => text ?? elements);
  const ofType = (wanted) => texts.filter(({ type }) => type === wanted).map(({ text }) => text);
  expect(ofType('plain_text')).toEqual([
    '🔴 Plan orders is failing',
    `Problem: ${hostile}`,
    'Remedy: Make a new backup.',
    'Last passed: 2026-03-01 05:00 UTC',
    `Project ${project.name}`,
  ]);
  expect(ofType('mrkdwn')).toEqual([`<${linkIn(project)}|Open in Restoreproof>`]);
  expect(recovery.text).toBe('Plan orders has recovered');
});

test('Teams gets an Adaptive Card whose text is no Markdown', async () => {
  const inbox = await startInbox(answerWith(202));
  const project = await projectWith({ type: 'teams', url: `${inbox.url}/invoke?sig=a%2Fb` });
  await failAndRecover(project);

  const [{ path, json }] = inbox.accepted;
  expect(path).toBe('/invoke?sig=a%2Fb');
  expect(json).toMatchObject({
    type: 'message',
    attachments: [
      {
        contentType: 'application/vnd.microsoft.card.adaptive',
        content: { type: 'AdaptiveCard', actions: [{ type: 'Action.OpenUrl', url: linkIn(project) }] },
      },
    ],
  });
  const runs = json.attachments[0].content.body.flatMap(({ inlines }) => inlines);
  expect(new Set(runs.map(({ type }) => type))).toEqual(new Set(['TextRun']));
  expect(runs[0]).toMatchObject({ text: 'Plan orders is failing', color: 'attention' });
  expect(runs.map(({ text }) => text).join('')).toContain('Problem: <!channel> *bold*');
});

test('Discord gets an embed within its limits, with no markup or mention from a backup, and is asked to confirm it', async () => {
  const inbox = await startInbox();
  const project = await projectWith({ type: 'discord', url: `${inbox.url}/api/webhooks/1/a?thread_id=7` });
  await failAndRecover(project, `@everyone [a](https://b) ${'*'.repeat(1970)}`);

  const [{ path, json }] = inbox.accepted;
  const [{ title, description }] = json.embeds;
  expect([path, title, json.allowed_mentions]).toEqual([
    '/api/webhooks/1/a?thread_id=7&wait=true',
    'Plan orders is failing',
    { parse: [] },
  ]);
  expect(description.length).toBeLessThanOrEqual(4096);
  for (const text of [
    String.raw`\@everyone \[a\]\(https\://b\) \*`,
    'Make a new backup.',
    `](${linkIn(project)})`,
  ]) {
    expect(description).toContain(text);
  }
});

test.skipIf(lacksPrograms('ntfy'))(
  'ntfy takes a long alarm as an urgent message, with the token of a protected topic',
  async () => {
    const { url, token, messages } = await startNtfy();
    const stranger = await projectWith({ type: 'ntfy', url: `${url}/backups` });
    expect((await stranger.post('channels/oncall/test')).lastError).toContain('403');

    const project = await projectWith({ type: 'ntfy', url: `${url}/backups`, token });
    await failAndRecover(project, '日"'.repeat(1000));
    const [alarm, recovery] = await messages('backups');
    expect(alarm).toMatchObject({ title: 'Plan orders is failing', priority: 5, click: linkIn(project) });
    expect(alarm.message).toMatch(/^Problem: 日"日.*…\nRemedy: Make a new backup\./);
    expect(recovery).toMatchObject({ title: 'Plan orders has recovered', tags: ['green_circle'] });
  },
);

test('PagerDuty resolves the incident that it triggered, and a test leaves none open', async () => {
  const inbox = await startInbox(answerWith(202));
  const project = await projectWith({ type: 'pagerduty', url: inbox.url, routingKey: 'R0UTE' });
  await failAndRecover(project);
  await project.post('channels/oncall/test');

  const [trigger, resolve, ...tried] = inbox.accepted.map(({ json }) => json);
  expect(trigger).toMatchObject({
    routing_key: 'R0UTE',
    event_action: 'trigger',
    payload: {
      summary: 'Plan orders is failing',
      severity: 'critical',
      source: `restoreproof/${project.name}`,
    },
    links: [{ href: linkIn(project) }],
  });
  expect(resolve).toEqual({ routing_key: 'R0UTE', event_action: 'resolve', dedup_key: trigger.dedup_key });
  expect(tried).toMatchObject([
    { event_action: 'trigger' },
    { event_action: 'resolve', dedup_key: tried[0].dedup_key },
  ]);
  expect(tried[0].dedup_key).not.toBe(trigger.dedup_key);
});

describe.skipIf(lacksPrograms('mailpit'))('mail', () => {
  const mailProject = (url) =>
    projectWith({ type: 'email', url, from: 'proof@example.com', to: ['a@example.com', 'b@example.com'] });
  const withTls = () => [
    ...['--smtp-tls-cert', certificate, '--smtp-tls-key', key],
    ...['--smtp-auth-file', join(folderWith({ users: 'me:p@ss/word' }), 'users')],
  ];
  const account = `me:${encodeURIComponent('p@ss/word')}`;

  test('keeps error text in its body, and threads the recovery with the alarm', async () => {
    const server = await startMailpit();
    const project = await mailProject(`smtp://127.0.0.1:${server.port}`);
    await failAndRecover(project);

    const [alarm, recovery] = await server.mails();
    expect(alarm).toMatchObject({
      Subject: `[${project.name}] Plan orders is failing`,
      To: [{ Address: 'a@example.com' }, { Address: 'b@example.com' }],
      HTML: '',
    });
    expect(alarm.Bcc ?? []).toEqual([]);
    for (const text of [hostile, 'Make a new backup.', 'Last passed: 2026-03-01', linkIn(project)]) {
      expect(alarm.Text).toContain(text);
    }
    expect(recovery.headers.References).toEqual([alarm.headers.References[0]]);
  });

  test.for([
    ['smtp', '--smtp-require-starttls'],
    ['smtps', '--smtp-require-tls'],
  ])('signs in over %s', async ([scheme, flag]) => {
    const { port, mails } = await startMailpit([...withTls(), flag]);
    const outcome = async (url) => (await (await mailProject(url)).post('channels/oncall/test')).lastError;

    expect(await outcome(`${scheme}://${account}@localhost:${port}`)).toBeNull();
    expect(await outcome(`${scheme}://me:wrong@localhost:${port}`)).toContain(
      'refused the user name or password',
    );
    // The certificate names only localhost.
    expect(await outcome(`${scheme}://${account}@127.0.0.1:${port}`)).toContain('certificate');
    expect(await mails()).toHaveLength(1);
  });

  test.for([
    ['', 'example.com'],
    ['?name=relay.example.org', 'relay.example.org'],
  ])("greets with a domain, whatever the machine's name (%s)", async ([query, domain]) => {
    const server = await startMailpit();
    await (await mailProject(`smtp://127.0.0.1:${server.port}${query}`)).post('channels/oncall/test');
    expect((await server.mails())[0].headers.Received[0]).toContain(`from ${domain} `);
  });

  test('sends no password without TLS', async () => {
    const { port } = await startMailpit(['--smtp-auth-accept-any', '--smtp-auth-allow-insecure']);
    const project = await mailProject(`smtp://${account}@127.0.0.1:${port}`);
    expect((await project.post('channels/oncall/test')).lastError).toContain('did not start TLS');
  });

  test('gives up on a server that never finishes its greeting', async () => {
    const server = createServer((socket) => {
      const drip = setInterval(() => socket.write('220-wait\r\n'), 100);
      socket.on('error', () => {}).on('close', () => clearInterval(drip));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close());

    const project = await mailProject(`smtp://127.0.0.1:${server.address().port}`);
    expect((await project.post('channels/oncall/test')).lastError).toBe(
      'The receiver did not answer within 10s.',
    );
  });
});

describe('the commands', () => {
  test('channels test says whether the message arrived', async () => {
    const inbox = await startInbox();
    const project = await projectWith({ type: 'slack', url: inbox.url });
    expect(await project.cli('channels', 'test', 'oncall')).toMatchObject({ code: 0 });

    inbox.answer = answerWith(404);
    expect(await project.cli('channels', 'test', 'oncall')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('404'),
    });
    expect((await project.cli('channels')).stdout).toMatch(/oncall +slack .* failing .*404/);
    expect(
      JSON.parse((await project.cli('channels', 'deliveries', '--status', 'delivered', '--json')).stdout),
    ).toHaveLength(1);
  });

  test('a silence holds an alarm back until it is ended', async () => {
    const inbox = await startInbox();
    const channels = [{ name: 'oncall', type: 'webhook', url: inbox.url }];
    const project = await newProject(system, { channels, plans: [idlePlan('orders')] });
    const plansTold = () => inbox.accepted.map(({ json }) => json.data.plan);
    expect(await project.cli('silences', 'add', '--for', '2h')).toMatchObject({ code: 2 });
    const { id } = JSON.parse(
      (await project.cli('silences', 'add', '--plan', 'orders', '--for', '2h', '--json')).stdout,
    );

    await project.apply({ plans: [idlePlan('orders', { staleAfter: '1ms' })] });
    await project.apply({ plans: [idlePlan('users', { staleAfter: '1ms' })] });
    await expect.poll(plansTold).toEqual(['users']);

    await project.cli('silences', 'end', id);
    await expect.poll(plansTold).toEqual(['users', 'orders']);
  });
});

test('a channel that is added during a problem hears of it', async () => {
  const inbox = await startInbox();
  const channels = [{ name: 'oncall', type: 'webhook', url: inbox.url }];
  const project = await newProject(system, {
    channels,
    plans: [idlePlan('orders', { staleAfter: '1ms', notify: [] })],
  });
  await project.untilRead('plans/orders', ({ health }) => health === 'stale');

  await project.apply({ plans: [idlePlan('orders', { staleAfter: '1ms' })] });
  await expect.poll(inbox.types).toEqual(['plan.stale']);
});

test('a ping that keeps failing is logged once', async () => {
  const inbox = await startInbox(answerWith(404));
  const project = await projectWith({ type: 'ping', url: inbox.url, every: '1s' });
  const warnings = () => reporter.output().match(new RegExp(`${project.name}.*404.*a ping failed`, 'g'));

  await expect.poll(() => inbox.requests.length).toBeGreaterThanOrEqual(3);
  await expect.poll(warnings).toHaveLength(1);
});

test.for([
  ['OK', null],
  ['OK (not found)', expect.stringContaining('knows no check')],
  ['OK (rate limited)', expect.stringContaining('ignored the ping')],
])(
  'a ping that Healthchecks answers with 200 %s counts only if it was recorded',
  async ([answer, lastError]) => {
    const inbox = await startInbox((response) => response.end(answer));
    const project = await projectWith({ type: 'ping', url: inbox.url });
    expect(await project.post('channels/oncall/test')).toMatchObject({ lastError });
  },
);

test('a plan cannot notify a ping, which would tell nobody', async () => {
  const channels = [{ name: 'oncall', type: 'ping', url: (await startInbox()).url }];
  await expect(newProject(system, { channels, plans: [idlePlan('orders')] })).rejects.toThrow(
    'carries no messages',
  );
});
