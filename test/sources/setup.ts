import assert from 'node:assert';
import { startBucket } from '../support/bucket.ts';
import { findProgram } from '../support/requirements.ts';
import { secret } from './markers.ts';

export default async function setup(project) {
  if (!findProgram('weed')) return undefined;
  const { environment, stop } = await startBucket('backups');
  assert.equal(environment.AWS_SECRET_ACCESS_KEY, secret);
  project.provide('s3', environment);
  return stop;
}
