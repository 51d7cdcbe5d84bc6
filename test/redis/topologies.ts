// Redis as people deploy it. Each gives a URL, and stops with the test.
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { makeCertificate } from '../support/certificate.ts';
import { freePort } from '../support/ports.ts';
import { spawnRedis } from '../support/redis.ts';
import { until } from '../support/wait.ts';

export async function server(options = {}) {
  const started = await spawnRedis(options);
  onTestFinished(() => started.stop());

  async function call(...command) {
    const client = new Redis(started.url, { retryStrategy: () => null }).on('error', () => {});
    return client.call(...command).finally(() => client.disconnect());
  }
  return { ...started, call };
}

async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'restoreproof-topology-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

/** `args(port)` make a server speak only TLS, with a certificate for these names. */
async function tlsFor(names) {
  const { key, certificate } = makeCertificate(await scratchFolder(), names);
  const files = ['--tls-cert-file', certificate, '--tls-key-file', key, '--tls-ca-cert-file', certificate];
  return { certificate, args: (port) => [...files, '--tls-port', String(port), '--tls-auth-clients', 'no'] };
}

export async function overTls() {
  const [{ certificate, args }, port] = [await tlsFor('IP:127.0.0.1'), await freePort()];
  await server({ args: [...args(port), '--port', '0'] });
  return { url: `rediss://127.0.0.1:${port}?ca=${certificate}` };
}

/** As hosted services have it: the certificate has a name and no address. The node announces itself by `endpoint`. */
export async function clusterOverTls(endpoint) {
  const [{ certificate, args }, port] = [await tlsFor('DNS:localhost'), await freePort()];
  const node = await server({
    args: [
      ...args(port),
      ...['--cluster-enabled', 'yes', '--tls-cluster', 'yes', '--cluster-port', String(await freePort())],
      ...['--cluster-announce-ip', '127.0.0.1', '--cluster-announce-hostname', 'localhost'],
      ...['--cluster-preferred-endpoint-type', endpoint],
    ],
  });
  await node.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
  await until('the cluster', async () => (await node.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  return { url: `rediss+cluster://localhost:${port}?ca=${certificate}` };
}

export async function cluster() {
  const nodes = [];
  while (nodes.length < 3) {
    nodes.push(
      await server({ args: ['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())] }),
    );
  }
  const addresses = nodes.map(({ port }) => `127.0.0.1:${port}`);
  execFileSync('redis-cli', ['--cluster', 'create', ...addresses, '--cluster-yes']);
  for (const node of nodes) {
    await until('the cluster', async () => (await node.call('CLUSTER', 'INFO')).includes('cluster_state:ok'));
  }
  return { url: `redis+cluster://${addresses[0]}?node=${addresses[1]}`, nodes };
}

export async function withSentinel() {
  const primary = await server({ args: ['--repl-diskless-sync-delay', '0'] });
  const replica = await server({ args: ['--replicaof', '127.0.0.1', String(primary.port)] });
  await until('the replica', async () =>
    (await replica.call('INFO', 'replication')).includes('link_status:up'),
  );

  const file = join(await scratchFolder(), 'sentinel.conf');
  const settings = [`monitor main 127.0.0.1 ${primary.port} 1`, 'down-after-milliseconds main 3000'];
  await writeFile(file, settings.map((setting) => `sentinel ${setting}\n`).join(''));
  const sentinel = await server({ file, args: ['--sentinel'], ready: '+slave' });

  return { url: `redis+sentinel://127.0.0.1:${sentinel.port}/main`, primary, replica };
}
