// What hosted Redis does differently.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { createLog } from '@restoreproof/service-kit/log';
import { eventQueue } from '@restoreproof/service-kit/queue-names';
import { openReceiver, openSender } from '@restoreproof/service-kit/queues';
import { connectRedis, firstContact } from '@restoreproof/service-kit/redis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeCertificate } from '../support/certificate.ts';
import { sqlitePlans } from '../support/example-plans.ts';
import { folderWith } from '../support/folder.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { clusterOverTls, server } from './topologies.ts';

const log = createLog('test', 'silent');

function connect(url, whenDown) {
  const connection = connectRedis(url, whenDown, log);
  onTestFinished(() => connection.disconnect());
  return connection;
}

describe.skipIf(lacksPrograms('openssl'))('over TLS', () => {
  test.for(['hostname', 'ip'])(
    'a cluster whose certificate has only a name carries a queue, with nodes known by %s',
    async (endpoint) => {
      const { url } = await clusterOverTls(endpoint);
      const connection = connect(url, 'wait');
      await firstContact(connection);
      const { promise: received, resolve } = Promise.withResolvers();
      const receiver = openReceiver(eventQueue, { connection, log, concurrency: 1 }, async (message) =>
        resolve(message),
      );
      const sender = openSender(eventQueue, connection);

      await sender.send({ project: 'default', events: [] });
      expect(await received).toMatchObject({ project: 'default' });
      await Promise.all([receiver.close(), sender.close()]);
    },
  );

  test.for(['rediss', 'rediss+cluster'])(
    '%s names the server, and refuses the certificate of another',
    async (scheme) => {
      const { key, certificate } = makeCertificate(folderWith(), 'DNS:elsewhere.example.com');
      const names = [];
      let heard = '';
      const SNICallback = (name, done) => done(null, void names.push(name));
      const listener = createServer(
        { key: readFileSync(key), cert: readFileSync(certificate), SNICallback },
        (socket) =>
          socket
            .on('error', () => {})
            .on('data', (bytes) => {
              heard += bytes;
            }),
      );
      await once(listener.listen(0, '127.0.0.1').unref(), 'listening');

      connect(`${scheme}://:password@localhost:${listener.address().port}?ca=${certificate}`, 'fail');
      await expect.poll(() => names.length).toBeGreaterThan(2);
      expect([new Set(names), heard]).toEqual([new Set(['localhost']), '']);
    },
  );
});

test('where Redis lists its users and refuses new ones, a worker gets a token and no identity that would fail', async () => {
  const redis = await server();
  await redis.call('ACL', 'SETUSER', 'default', '-acl|setuser', '-acl|deluser');
  const system = await startSystem({ redis });
  onTestFinished(() => system.stop());
  await system.api.apply({ plans: [sqlitePlans(system.directory).good] });

  const refused = await system.cli(['workers', 'add', 'east', '--link', 'redis']);
  expect(refused.stderr).toMatch(/cannot manage Redis users.*over HTTPS/);
  expect((await system.api.send('POST', 'workers', { name: 'east' })).status).toBe(503);
  expect((await system.api.get('workers')).items).toEqual([]);

  const { token, identityFile } = JSON.parse((await system.cli(['workers', 'add', 'east', '--json'])).stdout);
  expect([identityFile, existsSync(join(system.directory, 'east.identity.json'))]).toEqual([null, false]);
  const environment = {
    RESTOREPROOF_REDIS_URL: '',
    RESTOREPROOF_URL: system.url,
    RESTOREPROOF_WORKER_TOKEN: token,
  };
  await system.startExecutor({}, { environment });
  expect((await system.api.run('good')).status).toBe('passed');
});

test('an idle worker stops being ready while the state is full, though its own Redis is not', async () => {
  const [state, queues] = [await server(), await server()];
  const system = await startSystem({
    redis: state,
    environment: { RESTOREPROOF_WORKER_REDIS_URL: queues.url },
  });
  onTestFinished(() => system.stop());
  const executor = await system.startExecutor({ identity: await system.addWorker('east') });
  const readiness = async () => (await fetch(`${executor.url}/readyz`)).text();

  await state.call('CONFIG', 'SET', 'maxmemory', '1');
  await expect.poll(readiness, { interval: 500, timeout: 90_000 }).toContain('No scheduler has confirmed');
  await state.call('CONFIG', 'SET', 'maxmemory', '0');
  await executor.ready();
});
