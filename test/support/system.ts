import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { apiClient } from './api.ts';
import { freePort } from './ports.ts';
import { program, runCommand, startProcess } from './processes.ts';
import { startRedis } from './redis.ts';
import { until } from './wait.ts';

/**
 * A real Redis and one scheduler, as processes of the built command. A test adds the executors and reporters that it
 * needs. `environment` goes to every service. Set RESTOREPROOF_TEST_LOGS=1 to see their logs.
 */
export async function startSystem({
  redis: given = undefined,
  environment: shared = {},
  host = '127.0.0.1',
} = {}) {
  const redis = given ?? (await startRedis());
  const directory = await mkdtemp(join(tmpdir(), 'restoreproof-system-'));
  const token = 'rp_the-admin-token-of-a-test';
  const common = { RESTOREPROOF_REDIS_URL: redis.url, RESTOREPROOF_ADMIN_TOKEN: token, ...shared };
  const services = [];
  const configurations = [];

  async function startService(name, args, environment, { wait = true } = {}) {
    const port = await freePort(host);
    const url = `http://${host}:${port}`;
    const command = [program, name, '--host', host, '--port', String(port), ...args];
    const running = startProcess(command, { ...common, ...environment });

    async function ready() {
      const isSettled = async () => !running.isRunning() || (await fetch(`${url}/readyz`)).ok;
      const cause = await until(`the ${name}`, isSettled).then(
        () => undefined,
        (error) => error,
      );
      if (cause || !running.isRunning())
        throw new Error(`The ${name} did not get ready at ${url}:\n${running.output()}`, { cause });
    }
    const restart = async () => {
      await running.kill();
      running.start();
      await ready();
    };

    const service = Object.assign(running, { url, ready, restart });
    services.push(service);
    if (wait) await ready();
    return service;
  }

  const startScheduler = (environment = {}) => startService('scheduler', [], environment);
  const scheduler = await startScheduler();
  const api = apiClient(scheduler.url, token);

  return {
    redis,
    directory,
    token,
    url: scheduler.url,
    api,
    scheduler,
    startScheduler,
    startReporter: (environment = {}) => startService('reporter', [], environment),

    /** Takes the worker's configuration. With none, it is the worker `local` on the local runtime. */
    async startExecutor(settings = {}, { environment = {}, wait = true } = {}) {
      const file = join(directory, `worker-${configurations.length}.yaml`);
      configurations.push(file);
      const local = { directory: join(directory, 'workloads'), ...settings.local };
      await writeFile(
        file,
        JSON.stringify(settings.runtime === 'kubernetes' ? settings : { ...settings, local }),
      );
      return startService('executor', ['--config', file], environment, { wait });
    },

    /** Adds a worker through the API, and gives the path of its identity file. */
    async addWorker(name, settings = {}) {
      const { identity } = await api.post('workers', { name, ...settings });
      const file = join(directory, `${name}.identity.json`);
      await writeFile(file, JSON.stringify(identity));
      return file;
    },

    /** Adds a worker that has only a token, and gives the environment of an executor that reaches no Redis. */
    async addHttpsWorker(name, { url, certificate } = { url: scheduler.url, certificate: '' }) {
      const { token } = await api.post('workers', { name, redisIdentity: 'none' });
      return {
        RESTOREPROOF_REDIS_URL: '',
        RESTOREPROOF_ADMIN_TOKEN: '',
        RESTOREPROOF_URL: url,
        RESTOREPROOF_WORKER_TOKEN: token,
        NODE_EXTRA_CA_CERTS: certificate,
      };
    },

    cli: (args, { environment = {}, cwd = directory, input = undefined } = {}) =>
      runCommand(args, {
        cwd,
        input,
        environment: { RESTOREPROOF_URL: scheduler.url, RESTOREPROOF_TOKEN: token, ...environment },
      }),

    async stop() {
      await Promise.all(services.map((service) => service.kill()));
      if (!given) await redis.stop();
      await rm(directory, { recursive: true, force: true });
    },
  };
}
