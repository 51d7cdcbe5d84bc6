import { createHash, generateKeyPairSync } from 'node:crypto';
import { globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { startBucket } from '../support/bucket.ts';
import { sqlitePlans } from '../support/example-plans.ts';
import { folderWith } from '../support/folder.ts';
import { runCommand } from '../support/processes.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { startSystem } from '../support/system.ts';
import { idlePlan, newProject } from './projects.ts';

let system;

beforeEach(async () => {
  system = await startSystem();
});
afterEach(() => system.stop());

function write(name, content) {
  const file = join(system.directory, name);
  writeFileSync(file, content);
  return file;
}

const idleProject = () => newProject(system, { plans: [idlePlan('orders', { notify: [] })] });
const envelopeOf = (project, id) => project.untilRead(`checks/${id}/envelope`, Boolean);
const verify = (...args) => runCommand(['evidence', 'verify', ...args]);

test('an archived envelope verifies with the public key alone, and not with one byte changed', async () => {
  const archive = join(system.directory, 'archive');
  await Promise.all([system.startReporter({ RESTOREPROOF_ARCHIVE: archive }), system.startExecutor()]);
  const { good } = sqlitePlans(system.directory);
  await system.api.apply({ plans: [good] });
  const check = await system.api.run('good');

  const archived = () => globSync(`${archive}/default/good/*-${check.id}.json`);
  await expect.poll(archived).toHaveLength(1);
  const [file] = archived();
  const key = write('public.pem', (await system.cli(['evidence', 'keys'])).stdout);
  await system.scheduler.kill();

  const genuine = await verify(archive, '--key', key, '--json');
  const [{ statement }] = JSON.parse(genuine.stdout);
  const sha256 = createHash('sha256').update(readFileSync(good.source.path)).digest('hex');
  expect(genuine.code).toBe(0);
  expect(statement.subject).toEqual([{ name: good.source.path, digest: { sha256 } }]);
  expect(statement.predicate).toMatchObject({
    check: { id: check.id, status: 'passed' },
    evidence: check.evidence,
  });

  const bytes = readFileSync(file);
  const changed = [0, 20, 300, bytes.length - 130, bytes.length - 10].map((at) =>
    write(`changed-${at}.json`, bytes.with(at, bytes[at] ^ 1)),
  );
  expect(await verify(...changed, archive, '--key', key)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('6 envelopes: 5 not genuine.'),
  });
  expect(await verify(folderWith(), '--key', key)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holds no envelopes'),
  });
  expect((await verify(file, '--key', file)).code).toBe(2);
});

test('the key that was made outlasts a restart, and envelopes outlast their key', async () => {
  const project = await idleProject();
  const sign = async () => envelopeOf(project, await project.finishCheck('orders'));
  const reporter = await system.startReporter();
  const first = await sign();
  await reporter.restart();
  expect((await sign()).signatures[0].keyid).toBe(first.signatures[0].keyid);
  await reporter.kill();

  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const file = write('private.pem', privateKey.export({ type: 'pkcs8', format: 'pem' }));
  await system.startReporter({ RESTOREPROOF_SIGNING_KEY_FILE: file });
  const files = [
    write('first.json', JSON.stringify(first)),
    write('last.json', JSON.stringify(await sign(), null, 2)),
  ];
  const validWith = async (pem) =>
    JSON.parse((await verify(...files, '--key', write('public.pem', pem), '--json')).stdout).map(
      ({ valid }) => valid,
    );

  expect(await validWith(publicKey.export({ type: 'spki', format: 'pem' }))).toEqual([false, true]);
  expect(await validWith((await project.cli('evidence', 'keys')).stdout)).toEqual([true, true]);
});

test('an archive that is out of order gets its envelopes afterwards, even past retention', async () => {
  const archive = write('archive', 'A file is in the way.');
  const reporter = await system.startReporter({
    RESTOREPROOF_ARCHIVE: archive,
    RESTOREPROOF_RETENTION: '200ms',
  });
  const project = await idleProject();
  const id = await project.finishCheck('orders');
  await expect.poll(reporter.output).toContain('Archiving envelopes failed');
  await system.startScheduler({ RESTOREPROOF_RETENTION: '200ms' });
  await project.untilRead('checks', ({ items }) => items.length === 0);
  expect(await project.get('/metrics')).toContain(`envelopes_unarchived{project="${project.name}"} 1`);

  rmSync(archive);
  await expect.poll(() => globSync(`${archive}/**/*-${id}.json`)).toHaveLength(1);
});

test.skipIf(lacksPrograms('weed'))('S3 gets each envelope', async () => {
  const { client, environment, stop } = await startBucket('audit');
  onTestFinished(stop);
  await system.startReporter({ RESTOREPROOF_ARCHIVE: 's3://audit/proofs/', ...environment });
  const project = await idleProject();
  const id = await project.finishCheck('orders');

  const list = async () => (await client.send(new ListObjectsV2Command({ Bucket: 'audit' }))).Contents ?? [];
  await expect.poll(list).toHaveLength(1);
  const [{ Key }] = await list();
  const { Body } = await client.send(new GetObjectCommand({ Bucket: 'audit', Key }));
  expect(Key).toMatch(new RegExp(`^proofs/${project.name}/orders/\\d{8}T\\d{6}Z-${id}.json$`));
  expect(JSON.parse(await Body.transformToString())).toEqual(await envelopeOf(project, id));
});
