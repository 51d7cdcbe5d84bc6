import { type Environment, readEnvironment } from '@restoreproof/service-kit/environment';
import type { Address } from '@restoreproof/service-kit/health';
import type { Logger } from '@restoreproof/service-kit/log';
import { enrolmentQueue, eventQueue } from '@restoreproof/service-kit/queue-names';
import { openReceiver, openSender } from '@restoreproof/service-kit/queues';
import { connectRedis, firstContact, tryWrite } from '@restoreproof/service-kit/redis';
import { parseRedisUrl } from '@restoreproof/service-kit/redis-url';
import { repeat } from '@restoreproof/service-kit/repeat';
import type { Service } from '@restoreproof/service-kit/shutdown';
import { RedisStorage } from '@restoreproof/service-kit/state';
import type { Configuration } from '@restoreproof/workflows/schemas';
import { AdminToken } from './admin-token.ts';
import { createApi } from './api/server.ts';
import { VerdictWatch } from './api/verdict-watch.ts';
import { applyAtStart, describeKept } from './apply-at-start.ts';
import { diagnoseRedis } from './diagnosis/redis.ts';
import { diagnoseReporter } from './diagnosis/reporter.ts';
import { startDuties } from './duties.ts';
import { observe, observeIdleHeartbeat } from './engine/observations.ts';
import { enrolWorker } from './engine/roster.ts';
import { watchListening } from './listening.ts';
import { CheckMetrics } from './metrics/check-metrics.ts';
import { registerProject } from './projects.ts';
import { RedisUsers } from './queues/redis-users.ts';
import { Relay } from './queues/relay.ts';
import { Rosters } from './queues/rosters.ts';
import { WorkerLinks } from './queues/worker-links.ts';
import { schedulerEnvironmentSchema } from './settings.ts';
import { createStore } from './state/store.ts';

export interface SchedulerOptions {
  redisUrl: string;
  /** Where the workers' queues are, if not on the same Redis. */
  workerRedisUrl?: string | undefined;
  address: Address;
  environment: Environment;
  log: Logger;
  /** With this, a server that has no admin token makes one. */
  onAdminToken?: (token: string) => void;
  /** Applied before the API opens. */
  configuration?: Configuration | undefined;
  /** Hears of what the server keeps although the configuration says otherwise. */
  onWarnings?: (warnings: string[]) => void;
}

export interface Scheduler extends Service {
  url: string;
  /** Applies a configuration as the start does. */
  reload(configuration: Configuration): Promise<void>;
}

/** Starts with or without Redis, and answers 503 until it is there. */
export async function startScheduler(options: SchedulerOptions): Promise<Scheduler> {
  const { redisUrl, workerRedisUrl = redisUrl, address, environment, log } = options;
  const settings = readEnvironment(schedulerEnvironmentSchema, environment);
  const publicRedisUrl = settings.RESTOREPROOF_WORKER_REDIS_PUBLIC_URL ?? workerRedisUrl;
  for (const url of [redisUrl, workerRedisUrl]) parseRedisUrl(url);

  const redis = {
    state: connectRedis(redisUrl, 'fail', log),
    events: connectRedis(redisUrl, 'wait', log),
    users: connectRedis(workerRedisUrl, 'fail', log),
    enrolments: connectRedis(workerRedisUrl, 'wait', log),
  };

  const verdicts = new VerdictWatch();
  const checkMetrics = new CheckMetrics();
  const store = createStore({
    storage: new RedisStorage(redis.state, 'scheduler'),
    log,
    onOutboxEntry(project, entry) {
      verdicts.notice(entry);
      checkMetrics.notice(entry);
      relay
        .forward(project, entry)
        .catch((error) => log.debug({ cause: error.message }, 'left to the sweep'));
    },
  });

  const events = openSender(eventQueue, redis.events);
  const links = new WorkerLinks({
    redisUrl: workerRedisUrl,
    log,
    requireWritableState: () => tryWrite(redis.state),
    onMessage: ({ project, worker }, message) =>
      store.transact(project, (tx) => observe(tx, worker, message)),
    onIdleHeartbeat: ({ project, worker }, heartbeat) =>
      store.transact(project, (tx) => observeIdleHeartbeat(tx, worker, heartbeat)),
  });
  const relay: Relay = new Relay(store, { toReporter: events.send, toWorker: links.send.bind(links) });
  const users = new RedisUsers(redis.users);
  const rosters = new Rosters(store, links, users);

  const adminToken = new AdminToken(store, settings, options.onAdminToken);

  const api = await createApi({
    store,
    reporterStorage: new RedisStorage(redis.state, 'reporter'),
    rosters,
    links,
    users,
    verdicts,
    checkMetrics,
    eventsWaiting: events.backlog,
    settings,
    environment,
    publicRedisUrl,
    log,
    adminToken,
    diagnoseServer: async () => [...(await diagnoseRedis(redis.state)), await diagnoseReporter(events)],
  });

  const services: Service[] = [api, links, events];
  async function close(): Promise<void> {
    for (const service of services) await service.close();
    for (const connection of Object.values(redis)) connection.disconnect();
  }

  async function applyFile(configuration: Configuration): Promise<void> {
    const { kept } = await applyAtStart(store, configuration);
    options.onWarnings?.(kept.map(describeKept));
  }

  let url: string;
  try {
    await Promise.all(Object.values(redis).map(firstContact));
    if (options.configuration) await applyFile(options.configuration);
    url = await api.listen(address);
  } catch (error) {
    await close();
    throw error;
  }

  const hasBeenListening = watchListening({
    isConnected: () => Object.values(redis).every((connection) => connection.status === 'ready'),
    tryWrite: () => Promise.all([redis.state, redis.users].map(tryWrite)),
    now: Date.now,
  });
  services.unshift(
    repeat('Keeping the admin token', 2000, log, () => adminToken.keep()),
    openReceiver(enrolmentQueue, { connection: redis.enrolments, log, concurrency: 1 }, async (enrolment) => {
      await registerProject(store, enrolment.project);
      await store.transact(enrolment.project, (tx) => enrolWorker(tx, enrolment));
      await rosters.refresh(enrolment.project);
    }),
    startDuties({ store, relay, rosters, links, settings, log, hasBeenListening }),
  );

  // A failure is logged by the duty above.
  await adminToken.ensure().catch(() => {});
  log.info({ url }, 'the scheduler is listening');
  return { url, close, reload: applyFile };
}
