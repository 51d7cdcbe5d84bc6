// The redis-server that `up` starts and owns.
import { type ChildProcess, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdir, open, realpath } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { Logger } from '@restoreproof/service-kit/log';
import type { Service } from '@restoreproof/service-kit/shutdown';
import { UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';

const longestSocketPath = 107;
const commandNotFound = 127;

// No port, a socket that only its owner can open, and every write on disk before it is acknowledged.
const settings = `--port 0 --unixsocket redis.sock --unixsocketperm 700 --save "" --appendonly yes
  --appendfsync always --maxmemory-policy noeviction`.replace(/\s+/g, ' ');

// The subshell ends the server when this process's pipe closes, so that even kill -9 leaves none behind.
const script = `exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec redis-server ${settings} 2>&1`;

export interface OwnRedis extends Service {
  url: string;
}

export async function startOwnRedis(path: string, log: Logger): Promise<OwnRedis> {
  const folder = await privateFolder(path);
  const handle = await open(folder);
  const fits = Buffer.byteLength(join(folder, 'redis.sock')) <= longestSocketPath;
  const socket = join(fits ? folder : `/proc/${process.pid}/fd/${handle.fd}`, 'redis.sock');
  await claim(folder, socket);

  let server = await launch(folder);
  let closing = false;

  async function keepRunning(): Promise<void> {
    for (;;) {
      await exitOf(server);
      if (closing) return;
      log.error('redis-server has ended; starting it again');
      await setTimeout(1000);
      try {
        server = await launch(folder);
      } catch (error) {
        log.error((error as Error).message);
      }
      if (closing) server.stdin?.end();
    }
  }
  const kept = keepRunning();

  return {
    url: `unix://${pathToFileURL(socket).pathname}`,
    async close() {
      closing = true;
      server.stdin?.end();
      await kept;
      await handle.close();
    },
  };
}

async function privateFolder(path: string): Promise<string> {
  try {
    await mkdir(path, { recursive: true });
    await chmod(path, 0o700);
    return await realpath(path);
  } catch (error) {
    throw fileError('write', path, error as NodeJS.ErrnoException);
  }
}

/** Two servers on one append-only file would ruin it. */
async function claim(folder: string, socket: string): Promise<void> {
  const inUse = new UsageError(
    `Another "restoreproof up" uses ${folder}. Stop it, or choose another --data.`,
  );

  // The kernel frees an abstract socket when its process dies, however that happens.
  const name = `\0restoreproof-${createHash('sha256').update(folder).digest('hex')}`;
  await once(createServer().listen(name).unref(), 'listening').catch(() => Promise.reject(inUse));

  // The server of an `up` that was just killed may still be closing its file.
  for (let tries = 0; await answers(socket); tries += 1) {
    if (tries === 200) throw inUse;
    await setTimeout(50);
  }
}

async function answers(socket: string): Promise<boolean> {
  const connection = connect(socket);
  try {
    await once(connection, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    connection.destroy();
  }
}

async function exitOf(server: ChildProcess): Promise<void> {
  if (server.exitCode === null && server.signalCode === null) await once(server, 'exit');
}

function launch(folder: string): Promise<ChildProcess> {
  // Detached, so that Ctrl-C reaches only `up`, which stops Redis last.
  const server = spawn('/bin/sh', ['-c', script], {
    cwd: folder,
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  let output = '';

  return new Promise((resolve, reject) => {
    server.stdout.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-4000);
      if (/ready to accept connections/i.test(output)) resolve(server);
    });
    server.on('error', reject).on('close', (code) => {
      const problem =
        code === commandNotFound
          ? 'redis-server is not on PATH. Install Redis 7 or newer'
          : `redis-server did not start in ${folder}: ${output.trim().split('\n').at(-1)}\nMend that`;
      reject(new UsageError(`${problem}, or set RESTOREPROOF_REDIS_URL to a server that runs.`));
    });
  });
}
