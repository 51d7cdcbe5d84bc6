import { randomId } from '@restoreproof/service-kit/ids';
import { createLog } from '@restoreproof/service-kit/log';
import { connectRedis, firstContact } from '@restoreproof/service-kit/redis';
import { RedisStorage, Store, serverScope } from '@restoreproof/service-kit/state';
import { expect, onTestFinished, test } from 'vitest';
import {
  signInLifeMs,
  signInsPerToken,
  startSignIn,
  tokenHashOfSignIn,
} from '../../services/scheduler/src/sign-ins.ts';
import { signIns } from '../../services/scheduler/src/state/tables.ts';
import { hashOf, issueToken } from '../../services/scheduler/src/tokens.ts';
import { startRedis } from '../support/redis.ts';

async function storeWithClock() {
  const redis = await startRedis();
  const connection = connectRedis(redis.url, 'fail', createLog('test', 'silent'));
  onTestFinished(async () => {
    connection.disconnect();
    await redis.stop();
  });
  await firstContact(connection);

  const clock = { now: Date.now() };
  const clockAndIds = { now: () => clock.now, newId: randomId };
  const store = new Store({ storage: new RedisStorage(connection, 'scheduler'), clockAndIds });
  const newToken = async (name) => (await issueToken(store, 'default', { name, role: 'viewer' })).token;
  return { store, clock, newToken };
}

test('a sign-in ends on the server, whatever the browser keeps, and is then swept up', async () => {
  const { store, clock, newToken } = await storeWithClock();
  const token = await newToken('auditor');
  const secret = await startSignIn(store, token);

  clock.now += signInLifeMs - 1;
  expect(await tokenHashOfSignIn(store, secret)).toBe(hashOf(token));
  clock.now += 1;
  expect(await tokenHashOfSignIn(store, secret)).toBeUndefined();

  await startSignIn(store, token);
  expect(await store.read(serverScope).all(signIns)).toHaveLength(1);
});

test("too many sign-ins end that token's oldest, and nobody else's", async () => {
  const { store, clock, newToken } = await storeWithClock();
  const otherToken = await newToken('bystander');
  const bystander = await startSignIn(store, otherToken);
  const token = await newToken('busy');

  const secrets = [];
  while (secrets.length <= signInsPerToken) {
    clock.now += 1;
    secrets.push(await startSignIn(store, token));
  }

  expect(await tokenHashOfSignIn(store, secrets[0])).toBeUndefined();
  expect(await tokenHashOfSignIn(store, secrets[1])).toBe(hashOf(token));
  expect(await tokenHashOfSignIn(store, bystander)).toBe(hashOf(otherToken));
});
