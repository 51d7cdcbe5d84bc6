import { randomBytes, verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../support/ports.ts';
import { startSystem } from '../support/system.ts';
import { answerWith, startInbox } from './inbox.ts';
import { idlePlan, newProject } from './projects.ts';

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;
const secret = newSecret();

let system;
let reporter;

beforeAll(async () => {
  system = await startSystem();
  reporter = await system.startReporter({
    RESTOREPROOF_PUBLIC_URL: 'https://restoreproof.example.com/',
    RESTOREPROOF_CHANNEL_ENV: 'HOOK_*',
    RESTOREPROOF_CHANNEL_FILES: join(system.directory, '{project}'),
    RESTOREPROOF_CHANNEL_DENY: '127.0.0.2',
    RESTOREPROOF_LOG_LEVEL: 'debug',
    HOOK_SECRET: secret,
    OTHER_URL: system.url,
  });
});
afterAll(() => system?.stop());

function projectWith(channel, plan = {}) {
  const oncall = { name: 'oncall', type: 'webhook', events: ['check.finished'], ...channel };
  return newProject(system, { plans: [idlePlan('orders', plan)], channels: [oncall] });
}

describe('signatures', () => {
  test('a secret signs as the Standard Webhooks library expects', async () => {
    const inbox = await startInbox();
    const project = await projectWith({ url: inbox.url, secret: { env: 'HOOK_SECRET' } });
    const id = await project.finishCheck('orders');

    await expect.poll(() => inbox.accepted).toHaveLength(1);
    const [{ body, headers }] = inbox.accepted;
    expect(new Webhook(secret).verify(body, headers)).toEqual({
      type: 'check.finished',
      timestamp: expect.any(String),
      data: expect.objectContaining({
        id,
        plan: 'orders',
        status: 'cancelled',
        url: `https://restoreproof.example.com/projects/${project.name}/checks/${id}`,
      }),
    });
    expect(() => new Webhook(newSecret()).verify(body, headers)).toThrow();
  });

  test("without a secret, the server's published key signs", async () => {
    const inbox = await startInbox();
    const project = await projectWith({ url: inbox.url });
    await project.post('channels/oncall/test');

    const [{ body, headers }] = inbox.accepted;
    const [{ webhookKey }] = (await project.get('/v1/signing-keys')).items;
    const x = Buffer.from(webhookKey.replace('whpk_', ''), 'base64').toString('base64url');
    const [version, signature] = headers['webhook-signature'].split(',');
    const content = Buffer.from(`${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`);
    const key = { format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } };

    expect(version).toBe('v1a');
    expect(verify(null, content, key, Buffer.from(signature, 'base64'))).toBe(true);
  });

  test('a secret file is read at each use', async () => {
    const inbox = await startInbox();
    const file = join(system.directory, 'rotating', 'secret');
    await mkdir(join(file, '..'));
    const channels = [{ name: 'oncall', type: 'webhook', url: inbox.url, secret: { file } }];
    const project = await newProject(system, { channels }, 'rotating');

    for (const current of [newSecret(), newSecret()]) {
      writeFileSync(file, `\uFEFF${current}\r\n`);
      await project.post('channels/oncall/test');
      const { body, headers } = inbox.accepted.at(-1);
      expect(new Webhook(current).verify(body, headers).type).toBe('channel.test');
    }
  });
});

describe('delivery', () => {
  test('tries again under the same id, and waits as long as Retry-After asks', async () => {
    const inbox = await startInbox((response) => {
      answerWith(429, { 'retry-after': '3' })(response);
      inbox.answer = answerWith(204);
    });
    const project = await projectWith({ url: inbox.url });
    await project.finishCheck('orders');

    const { items } = await project.untilRead('deliveries?status=delivered', ({ items }) => items.length > 0);
    const [first, second] = inbox.requests;
    expect(items).toMatchObject([{ attempts: 2, lastError: 'The receiver answered 429 Too Many Requests.' }]);
    expect(inbox.requests.map(({ headers }) => headers['webhook-id'])).toEqual([items[0].id, items[0].id]);
    expect(second.at - first.at).toBeGreaterThanOrEqual(3000);
  });

  test('a recovery waits for its alarm, which cannot be sent again after it', async () => {
    const inbox = await startInbox(answerWith(503));
    const project = await projectWith({ url: inbox.url, events: undefined }, { staleAfter: '1ms' });
    await expect.poll(() => inbox.requests).not.toHaveLength(0);
    await project.apply({ plans: [idlePlan('orders')] });
    await expect.poll(() => project.deliveries()).toHaveLength(2);

    inbox.answer = answerWith(200);
    await expect.poll(inbox.types).toEqual(['plan.stale', 'plan.recovered']);
    expect(inbox.requests.filter(({ json }) => json.type === 'plan.recovered')).toHaveLength(1);

    const [recovery, alarm] = await project.deliveries();
    expect(alarm.supersededBy).toBe(recovery.id);
    expect((await project.send('POST', `deliveries/${alarm.id}/redeliver`)).status).toBe(409);
  });

  test('what was given up is shown, and can be sent again', async () => {
    const inbox = await startInbox(answerWith(410));
    const project = await projectWith({ url: inbox.url });
    await project.finishCheck('orders');
    const channel = await project.untilRead('channels/oncall', ({ undelivered }) => undelivered === 1);
    expect(channel).toMatchObject({
      state: 'failing',
      lastError: { message: 'The receiver answered 410 Gone.' },
    });

    inbox.answer = answerWith(200);
    const [{ id }] = await project.deliveries('channel=oncall&status=undelivered');
    await project.post(`deliveries/${id}/redeliver`);
    await project.untilRead(`deliveries/${id}`, ({ status }) => status === 'delivered');
    expect(inbox.accepted.map(({ headers }) => headers['webhook-id'])).toEqual([id]);
  });

  test('a receiver that hangs delays no other channel, and its attempts end', async () => {
    const [dead, alive] = [await startInbox(() => {}), await startInbox()];
    const channel = (name, { url }) => ({ name, type: 'webhook', url, events: ['check.finished'] });
    const project = await newProject(system, {
      plans: [idlePlan('orders', { notify: ['dead', 'alive'] })],
      channels: [channel('dead', dead), channel('alive', alive)],
    });
    await Promise.all(Array.from({ length: 100 }, () => project.finishCheck('orders')));

    await expect.poll(() => alive.accepted).toHaveLength(100);
    // A shared lane would have had to try each of the dead channel's messages first.
    expect(dead.requests.length).toBeLessThan(100);
    const { lastError } = await project.untilRead('channels/dead', ({ state }) => state === 'failing');
    expect(lastError.message).toBe('The receiver did not answer within 10s.');
  });

  test('a redirect is not followed', async () => {
    const elsewhere = await startInbox();
    const inbox = await startInbox(answerWith(307, { location: elsewhere.url }));
    const project = await projectWith({ url: inbox.url });

    const { status, lastError } = await project.post('channels/oncall/test');
    expect([status, elsewhere.requests]).toEqual(['undelivered', []]);
    expect(lastError).toContain('give the channel the final URL');
  });

  test('an answer without end is cut off', async () => {
    let sentBytes = 0;
    let closed = false;
    const inbox = await startInbox((response) => {
      const pour = () => {
        do sentBytes += 65_536;
        while (response.write(Buffer.alloc(65_536)));
      };
      response.on('drain', pour).on('close', () => {
        closed = true;
      });
      pour();
    });
    const project = await projectWith({ url: inbox.url });

    expect((await project.post('channels/oncall/test')).status).toBe('delivered');
    await expect.poll(() => closed).toBe(true);
    // What the sockets' buffers took.
    expect(sentBytes).toBeLessThan(64_000_000);
  });
});

describe('guards', () => {
  test('a secret shows neither in the API nor in the logs', async () => {
    const echo = await startInbox((response, { path }) => response.writeHead(404).end(`Cannot POST ${path}`));
    const closedPort = await freePort();
    const project = await newProject(system, {
      channels: [
        {
          name: 'echo',
          type: 'webhook',
          url: `${echo.url.replace('//', '//me:hush1@')}/hush2?key=hush3`,
          secret,
        },
        { name: 'closed', type: 'slack', url: `http://127.0.0.1:${closedPort}/hush4` },
      ],
    });
    const answers = [await project.post('channels/echo/test'), await project.post('channels/closed/test')];
    for (const path of ['channels', 'deliveries', 'changes']) answers.push(await project.get(path));

    expect(echo.requests).toMatchObject([
      { path: '/hush2?key=hush3', headers: { authorization: `Basic ${btoa('me:hush1')}` } },
    ]);
    expect(answers[1].lastError).toContain('refused the connection');
    expect(JSON.stringify(answers) + reporter.output() + system.scheduler.output()).not.toMatch(/hush|whsec/);
  });

  test('a project reads no variable that it was not given', async () => {
    const project = await projectWith({ url: { env: 'OTHER_URL' } });
    const { lastError } = await project.post('channels/oncall/test');
    expect(lastError).toContain('may not read the variable OTHER_URL');
  });

  test.for(['webhook', 'email'])('a %s channel is refused a denied address', async (type) => {
    const inbox = await startInbox(undefined, '127.0.0.2');
    const mail = { url: inbox.url.replace('http', 'smtp'), from: 'a@example.com', to: 'b@example.com' };
    const project = await projectWith({ type, url: inbox.url, ...(type === 'email' && mail) });

    expect((await project.post('channels/oncall/test')).lastError).toContain('RESTOREPROOF_CHANNEL_DENY');
    expect(inbox.requests).toEqual([]);
  });
});
