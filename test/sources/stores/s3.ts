import { randomUUID } from 'node:crypto';
import { ListObjectsV2Command, PutObjectCommand } from '@aws-sdk/client-s3';
import { inject } from 'vitest';
import { bucketClient } from '../../support/bucket.ts';
import { flipped, gzip } from '../backups.ts';
import { secret } from '../markers.ts';
import { brokenServer } from './servers.ts';

export const needs = ['weed'];

/** Puts these objects, in order, into a folder of their own. */
export async function upload(objects) {
  const client = bucketClient(inject('s3').AWS_ENDPOINT_URL_S3);
  const folder = randomUUID();
  const put = (name, Body) =>
    client.send(new PutObjectCommand({ Bucket: 'backups', Key: `${folder}/${name}`, Body }));
  for (const [name, content] of Object.entries(objects)) await put(name, content);
  return {
    put,
    url: `s3://backups/${folder}`,
    environment: { ...inject('s3'), AWS_ACCESS_KEY_ID: 'reader' },
    state: async () =>
      (await client.send(new ListObjectsV2Command({ Bucket: 'backups', Prefix: folder }))).Contents,
  };
}

export async function holding({ older, newest, foreign }) {
  const { url, environment, state } = await upload({
    'shop-1.gz': gzip(older),
    'shop-2.gz': gzip(newest),
    'other.gz': gzip(foreign),
    'damaged.gz': flipped(gzip(newest)),
  });
  const args = [`${url}/shop-*`];
  return {
    args,
    environment,
    olderName: `${url}/shop-1.gz`,
    foreignName: `${url}/other.gz`,
    state,
    absent: () => ({ args: [`${url}/nothing-*`] }),
    damaged: () => ({ args: [`${url}/damaged.gz`] }),
    refused: () => ({
      args,
      environment: { AWS_SECRET_ACCESS_KEY: `wrong-${secret}` },
      code: 'source_denied',
    }),
    unreachable: async () => ({ args: [...args, '--endpoint', `http://${await brokenServer()}`] }),
  };
}
