import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { freePort } from './ports.ts';

const image = process.env.RESTOREPROOF_TEST_REDIS_IMAGE ?? 'redis:8';

/** A real Redis of its own: in a container where an engine already has the image, and otherwise a process. */
export async function startRedis() {
  return (await engineHasImage()) ? startRedisContainer() : spawnRedis();
}

async function engineHasImage() {
  if (!process.env.DOCKER_HOST && !existsSync('/var/run/docker.sock')) return false;

  const { getContainerRuntimeClient, ImageName } = await import('testcontainers');
  const asked = getContainerRuntimeClient().then((client) =>
    client.image.exists(ImageName.fromString(image)),
  );
  // An engine that accepts the connection and never answers would otherwise hang the tests.
  return Promise.race([asked.catch(() => false), setTimeout(5000, false, { ref: false })]);
}

async function startRedisContainer() {
  const { GenericContainer, Wait } = await import('testcontainers');
  const container = await new GenericContainer(image)
    .withCommand(['redis-server', '--protected-mode', 'no'])
    .withExposedPorts(6379)
    .withWaitStrategy(Wait.forLogMessage('Ready to accept connections'))
    .start();
  return {
    url: `redis://${container.getHost()}:${container.getMappedPort(6379)}`,
    stop: () => container.stop(),
  };
}

/** A Redis process, for tests that kill it, start it again or set it up in a special way. */
export async function spawnRedis({
  program = 'redis-server',
  host = '127.0.0.1',
  args = [],
  file = undefined,
  ready = 'Ready to accept connections',
} = {}) {
  const directory = await mkdtemp(join(tmpdir(), 'restoreproof-redis-'));
  const port = await freePort(host);
  const settings = [
    '--bind',
    host,
    '--port',
    String(port),
    '--dir',
    directory,
    '--save',
    '',
    '--protected-mode',
    'no',
  ];
  let server;

  async function start() {
    server = spawn(program, [...(file ? [file] : []), ...settings, ...args], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    let output = '';
    await new Promise((resolve, reject) => {
      server.on('error', reject).on('exit', () => reject(new Error(`${program} did not start:\n${output}`)));
      server.stdout.on('data', (text) => {
        output += text;
        if (output.includes(ready)) resolve();
      });
    });
  }

  async function kill() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  }

  await start();
  return {
    url: `redis://${host}:${port}`,
    port,
    directory,
    start,
    kill,
    signal: (name) => server.kill(name),
    async stop() {
      await kill();
      await rm(directory, { recursive: true, force: true });
    },
  };
}
