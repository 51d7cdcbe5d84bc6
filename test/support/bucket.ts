import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

const credentials = { accessKeyId: 'tester', secretAccessKey: 'the-secret-of-a-test' };

/** Keys by their ids. They share one secret. */
const rights = { tester: ['Admin', 'Read', 'Write', 'List'], reader: ['Read', 'List'], getter: ['Read'] };

const identities = Object.entries(rights).map(([name, actions]) => ({
  name,
  credentials: [{ accessKey: name, secretKey: credentials.secretAccessKey }],
  actions,
}));

export function bucketClient(endpoint) {
  return new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
}

/** A real S3 server with one empty bucket. */
export async function startBucket(bucket, { host = '127.0.0.1' } = {}) {
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3']) {
    ports[`${part}.port`] = await freePort(host);
    ports[`${part}.port.grpc`] = await freePort(host);
  }

  const folder = await mkdtemp(join(tmpdir(), 'restoreproof-bucket-'));
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities }));
  const settings = {
    ...ports,
    ip: host,
    'ip.bind': host,
    dir: folder,
    's3.config': join(folder, 's3.json'),
    's3.port.iceberg': 0,
    'master.raftHashicorp': true,
    'master.telemetry': false,
    'master.volumeSizeLimitMB': 64,
    // The filer's own log takes seven, whenever it is first written, and each bucket as many.
    'volume.max': 100,
  };
  const options = Object.entries(settings).map(([name, value]) => `-${name}=${value}`);
  const server = spawn('weed', ['server', '-s3', ...options], { stdio: 'ignore' });

  async function stop() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
    // SeaweedFS leaves a socket in /tmp for most of its ports.
    const sockets = globSync(`/tmp/seaweedfs-*-{${Object.values(ports)}}.sock`);
    for (const path of [folder, ...sockets]) await rm(path, { recursive: true });
  }

  const endpoint = `http://${host}:${ports['s3.port']}`;
  const client = bucketClient(endpoint);
  const create = () => client.send(new CreateBucketCommand({ Bucket: bucket }));
  await until('the bucket', create, { intervalMs: 250 }).catch(async (error) => {
    await stop();
    throw error;
  });

  const environment = {
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  };
  return { client, endpoint, environment, stop };
}
