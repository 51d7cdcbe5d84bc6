// Real servers that the reporter writes to. Each lasts for one test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { onTestFinished } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { freePort } from '../support/ports.ts';
import { until } from '../support/wait.ts';

function run(program, args) {
  const server = spawn(program, args, { stdio: 'ignore' });
  onTestFinished(async () => {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  });
}

export async function startMailpit(args = []) {
  const [port, apiPort] = [await freePort(), await freePort()];
  const addresses = ['--smtp', `127.0.0.1:${port}`, '--listen', `127.0.0.1:${apiPort}`];
  const quiet = ['--disable-version-check', '--smtp-disable-rdns'];
  run('mailpit', [...addresses, ...quiet, '--database', join(folderWith(), 'mail.db'), ...args]);

  const get = async (path) => (await fetch(`http://127.0.0.1:${apiPort}/api/v1/${path}`)).json();
  await until('mailpit', () => get('messages'));
  return {
    port,
    /** Oldest first. */
    async mails() {
      const { messages } = await get('messages');
      const read = async ({ ID }) => ({
        ...(await get(`message/${ID}`)),
        headers: await get(`message/${ID}/headers`),
      });
      return Promise.all(messages.toReversed().map(read));
    },
  };
}

export async function startBucket(bucket) {
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3']) {
    ports[`${part}.port`] = await freePort();
    ports[`${part}.port.grpc`] = await freePort();
  }
  // SeaweedFS leaves a socket in /tmp for most of its ports.
  onTestFinished(() => {
    for (const socket of globSync(`/tmp/seaweedfs-*-{${Object.values(ports)}}.sock`)) rmSync(socket);
  });

  const credentials = { accessKeyId: 'reporter', secretAccessKey: 'the-secret-of-a-test' };
  const identity = {
    name: 'reporter',
    credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  const folder = folderWith({ 's3.json': JSON.stringify({ identities: [identity] }) });
  run('weed', [
    ...[
      'server',
      '-s3',
      '-ip=127.0.0.1',
      '-ip.bind=127.0.0.1',
      `-dir=${folder}`,
      `-s3.config=${folder}/s3.json`,
    ],
    ...[
      '-s3.port.iceberg=0',
      '-master.raftHashicorp',
      '-master.telemetry=false',
      '-master.volumeSizeLimitMB=8',
    ],
    ...Object.entries(ports).map(([name, port]) => `-${name}=${port}`),
  ]);

  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  await until('the bucket', () => client.send(new CreateBucketCommand({ Bucket: bucket })), {
    intervalMs: 250,
  });
  return {
    client,
    environment: {
      AWS_ENDPOINT_URL_S3: endpoint,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
  };
}
