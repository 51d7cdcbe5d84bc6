import { once } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { runProgram } from '../support/processes.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startOn } from './services.ts';
import { cluster, overTls, server } from './topologies.ts';

describe.skipIf(lacksPrograms('valkey-server', 'redis-cli', 'openssl'))('the whole path', () => {
  test('runs on Valkey', async () => {
    const redis = await server({ program: 'valkey-server' });
    const { expectPass, expectIdleHeartbeat } = await startOn(redis);
    await expectPass();
    await expectIdleHeartbeat((key) => redis.call('GET', key));
  });

  test('runs over TLS', async () => {
    await (await startOn(await overTls())).expectPass();
  });

  test("runs on a cluster of three nodes, each of which has the worker's user", async () => {
    const redis = await cluster();
    const { expectPass, expectIdleHeartbeat } = await startOn(redis);
    await expectPass();
    await expectIdleHeartbeat((key) => Promise.any(redis.nodes.map((node) => node.call('GET', key))));

    const keyCounts = await Promise.all(redis.nodes.map((node) => node.call('DBSIZE')));
    expect(keyCounts.filter((count) => count > 0).length).toBeGreaterThan(1);
    for (const node of redis.nodes)
      expect(await node.call('ACL', 'USERS')).toContain('restoreproof/0/default/east');
  });

  test('runs with the state on a Redis that workers do not reach', async () => {
    const [state, queues] = [await server(), await server()];
    const { expectPass, expectIdleHeartbeat } = await startOn(state, {
      RESTOREPROOF_WORKER_REDIS_URL: queues.url,
    });
    await expectPass();
    await expectIdleHeartbeat((key) => queues.call('GET', key));

    expect(await state.call('KEYS', 'rp:worker:*')).toEqual([]);
    expect(await queues.call('KEYS', 'rp:scheduler:*')).toEqual([]);
  });

  test('takes up a new password from its file with no restart, and outlasts a mistake there', async () => {
    const redis = await server({ args: ['--requirepass', 'old'] });
    const urlWith = (password) => `redis://:${password}@127.0.0.1:${redis.port}`;
    const file = join(folderWith({ url: urlWith('old') }), 'url');
    const { system, expectPass } = await startOn(redis, { RESTOREPROOF_REDIS_URL_FILE: file });

    await writeFile(file, 'not a URL');
    await expect.poll(system.scheduler.output).toContain('The Redis URL is not a URL');
    await rm(file);
    await expect.poll(system.scheduler.output).toContain('Cannot read RESTOREPROOF_REDIS_URL_FILE');
    await expectPass();

    const hangsUp = createServer((socket) => socket.resume().end()).listen(0, '127.0.0.1');
    await once(hangsUp.unref(), 'listening');
    await writeFile(file, `redis://127.0.0.1:${hangsUp.address().port}`);
    await expect.poll(async () => (await fetch(`${system.url}/readyz`)).status).toBe(503);
    await writeFile(file, urlWith('old'));
    await expectPass();

    const admin = ['-u', `redis://default:old@127.0.0.1:${redis.port}`, '--no-auth-warning'];
    await runProgram('redis-cli', admin, { input: 'CONFIG SET requirepass new\nCLIENT KILL USER default\n' });
    await expect.poll(system.scheduler.output).toContain('WRONGPASS');
    await writeFile(file, `\uFEFF${urlWith('new')}\r\n`);
    await expectPass();
  });
});
