// Records the fixture of a new format version from the real services: ./dev exec node test/upgrade/record.ts
import { globSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { consoleHeader } from '@restoreproof/workflows/api';
import { schemaVersion } from '@restoreproof/workflows/schemas';
import { Redis } from 'ioredis';
import { heldPlan, sqlitePlans } from '../support/example-plans.ts';
import { startReceiver } from '../support/receiver.ts';
import { spawnRedis } from '../support/redis.ts';
import { startSystem } from '../support/system.ts';
import { until } from '../support/wait.ts';
import { dumpState, folderOf, writeLines } from './fixture.ts';

/** Leaves finished checks, a waiting one and a running one, and something in every other table. */
async function liveALittle(system, receiver) {
  const { api, directory } = system;
  const { good, broken } = sqlitePlans(directory);
  const plans = [
    { ...good, schedule: '0 5 1 1 *', timezone: 'Europe/Berlin', assert: [{ tables: { min: 1 } }] },
    broken,
    heldPlan(directory, 'slow'),
    { ...good, name: 'elsewhere', workers: { site: 'fra' }, staleAfter: '1s' },
  ];
  await api.apply({
    plans: plans.map((plan) => ({ ...plan, notify: ['all', 'oncall'] })),
    channels: [
      { name: 'all', type: 'webhook', url: receiver.url, events: ['check.finished'] },
      { name: 'oncall', type: 'webhook', url: receiver.url },
    ],
  });
  await api.request('PUT', 'last-apply', {
    owner: 'git',
    revision: '7',
    status: 'succeeded',
    message: 'Done.',
  });
  await api.post('silences', { plan: 'slow', duration: '1h', comment: 'Moving racks' });
  await api.post('channels/oncall/test');
  await system.addWorker('fra', { labels: { site: 'fra' } });

  // With the default heartbeat and no work, it leaves an idle heartbeat.
  const idle = await system.startExecutor({ identity: await system.addWorker('idle') });
  const { lastSeenAt } = await api.untilRead('workers/idle', ({ accepting }) => accepting);
  await api.untilRead('workers/idle', (worker) => worker.lastSeenAt !== lastSeenAt);
  await idle.kill('SIGTERM');

  const { token } = await api.post('tokens', { name: 'auditor', role: 'viewer' });
  await api.request('POST', '/v1/sign-in', { token }, { [consoleHeader]: '1' });

  const isRunning = ({ status }) => status === 'running';
  const finished = [await api.run('good'), await api.run('broken')];
  const cancelled = await api.untilRead(`checks/${await api.enqueue('slow')}`, isRunning);
  await api.post(`checks/${cancelled.id}/cancel`);
  finished.push(await api.settled(cancelled.id));

  await api.request('POST', 'checks', { plan: 'elsewhere' }, { 'idempotency-key': 'nightly' });
  const running = await api.untilRead(`checks/${await api.enqueue('slow')}`, ({ progress }) => progress);
  await api.get('workers/local/logs?tail=10');
  await until('the alarms', () => receiver.ofType('plan.failing')[0] && receiver.ofType('plan.stale')[0]);
  await api.untilRead('deliveries', ({ items }) => items.every(({ status }) => status === 'delivered'));

  const paths = [
    ...finished.flatMap(({ id }) => [`checks/${id}`, `checks/${id}/envelope`]),
    ...(await api.get('deliveries')).items.map(({ id }) => `deliveries/${id}`),
    '/v1/signing-keys',
    'last-apply',
  ];
  const answers = [];
  for (const path of paths) answers.push({ path, body: await api.get(path) });
  return { token, runningCheck: running.id, answers };
}

/** One of each shape of row and message that passed through Redis, read from its append-only file. */
async function samplesIn(directory) {
  const [file] = globSync(join(directory, '**/*.incr.aof'));
  const samples = new Map();
  let place;

  for (const line of (await readFile(file, 'utf8')).split('\r\n')) {
    if (line.startsWith('rp:')) place = /\}:(?:table:)?([\w-]+)/.exec(line)?.[1];
    if (!line.startsWith('{"schemaVersion"')) continue;
    const kinds = new Set(line.match(/"(type|value|status)":"[^"]*"/g));
    samples.set(`${place} ${[...kinds].sort()}`, { place, data: JSON.parse(line) });
  }
  return [...samples.keys()].sort().map((shape) => samples.get(shape));
}

// Fails where the folder exists: a fixture is recorded once.
await mkdir(folderOf(schemaVersion));

const server = await spawnRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
const [system, receiver] = await Promise.all([startSystem({ redis: server }), startReceiver()]);
const redis = new Redis(server.url);
try {
  await Promise.all([system.startReporter(), system.startExecutor({ heartbeat: '1s' })]);
  const { answers, ...known } = await liveALittle(system, receiver);

  await system.cli(['export', '--output', join(folderOf(schemaVersion), 'export.jsonl.gz')]);
  system.scheduler.signal('SIGSTOP');
  await writeLines(schemaVersion, 'state', await dumpState(redis));
  system.scheduler.signal('SIGCONT');
  await writeLines(schemaVersion, 'answers', [known, ...answers]);
  await writeLines(schemaVersion, 'samples', await samplesIn(server.directory));

  await system.api.post(`checks/${known.runningCheck}/cancel`);
  await system.api.settled(known.runningCheck);
} finally {
  redis.disconnect();
  await Promise.all([system.stop(), receiver.stop()]);
  await server.stop();
}
