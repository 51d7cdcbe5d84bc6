import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { upload as uploadFolder } from '../engines/archives.ts';
import { backup } from '../engines/backups.ts';
import { startBucket } from '../support/bucket.ts';
import { images } from '../support/cluster.ts';
import { runProgram } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { startSystem } from '../support/system.ts';
import { createSite, floorOnly, postgresPlan, slowly } from './site.ts';

const cluster = inject('cluster');

describe.skipIf(!cluster)('sources and engines in Pods', { timeout: 300_000 }, () => {
  let site;
  let system;
  let bucket;
  let dump;
  let kubernetes;

  beforeAll(async () => {
    const host = cluster.hostAddress;
    [site, system, bucket] = await Promise.all([
      createSite(cluster),
      startSystem(),
      startBucket('backups', { host }),
    ]);
    dump = Buffer.from(await site.shell('base64 /backups/shop.dump'), 'base64');
    await site.createSecret('s3', bucket.environment);
    kubernetes = { ...site.settings, egress: { peers: [{ cidr: `${host}/32` }] } };
    await system.startExecutor({ capacity: 5, runtime: 'kubernetes', kubernetes });
  });

  afterAll(async () => {
    await Promise.all([system?.stop(), bucket?.stop(), site?.remove()]);
  });

  async function run(plan) {
    await system.api.apply({ plans: [plan] });
    return system.api.settled(await system.api.enqueue(plan.name), slowly);
  }

  const shopPassed = {
    status: 'passed',
    evidence: { facts: { rows: { 'public.customers': 100, 'public.orders': 2000 } } },
  };

  describe.concurrent('a check reads', () => {
    const inBucket = (secret, key = 'shop/*.dump.gz') => ({
      type: 's3',
      url: `s3://backups/${key}`,
      endpoint: bucket.endpoint,
      secret,
    });
    const upload = (Key, Body) => bucket.client.send(new PutObjectCommand({ Bucket: 'backups', Key, Body }));

    test("a compressed dump in S3, through the worker's proxy", async ({ onTestFinished }) => {
      const { api, startExecutor, stop } = await startSystem();
      onTestFinished(stop);
      const proxy = await startProxy(bucket.endpoint, cluster.hostAddress);
      await startExecutor({
        name: 'proxied',
        runtime: 'kubernetes',
        kubernetes: { ...kubernetes, egress: { ...kubernetes.egress, proxy: proxy.url } },
      });
      await upload('shop/monday.dump.gz', gzipSync(dump));
      await api.apply({ plans: [postgresPlan('s3', '', { source: inBucket('s3') })] });

      const check = await api.settled(await api.enqueue('s3'), slowly);

      expect(check).toMatchObject(shopPassed);
      expect(check.evidence.backup.location).toBe('s3://backups/shop/monday.dump.gz');
      expect(proxy.asked).toContain('GET');
    });

    const script = async () =>
      'create table orders (id int primary key);\ninsert into orders values (1), (2);\n';
    const madeBy = (engine, name) => async () => readFile(await backup(engine, name));

    test.for([
      ['mysql', script, 2],
      ['mariadb', script, 2],
      ['valkey', madeBy('valkey', 'shop.rdb'), 250],
      ['etcd', madeBy('etcd', 'shop.db'), 200],
      ['mongodb', madeBy('mongodb', 'shop.archive'), 250],
      ['mariadb', madeBy('mariadb-backup', 'small-pages.mbstream.gz'), 250, 'physical'],
      ['valkey', madeBy('valkey', 'preamble.aof'), 252, 'append-only'],
    ])(
      'a backup of %s, in an image that holds little but its programs',
      async ([engine, make, totalRows, name = engine]) => {
        await upload(name, await make());
        const image = `localhost/${engine}:test`;

        expect(await run({ name, source: inBucket('s3', name), engine, image })).toMatchObject({
          status: 'passed',
          reason: null,
          evidence: { engine: { name: engine }, facts: { totalRows } },
        });
      },
    );

    test('a dump of MySQL and its binary logs, in an image without mysqlbinlog', async () => {
      const made = (name) => backup('mysql-logs', name);
      await upload('ledger/dump.sql', await readFile(await made('gtid.sql')));
      for (const name of await readdir(await made('logs')))
        await upload(`ledger/logs/${name}`, await readFile(await made(`logs/${name}`)));
      const [source, logs] = [inBucket('s3', 'ledger/dump.sql'), inBucket('s3', 'ledger/logs/')];

      expect(
        await run({ name: 'ledger', source, logs, engine: 'mysql', image: 'localhost/mysql:test' }),
      ).toMatchObject({
        reason: null,
        evidence: { facts: { rows: { 'shop.ledger': 60 } }, recovery: { logs: 5 } },
      });
    });

    test.for([
      ['pgbackrest', 'plain', (url) => ({ repository: url })],
      ['barman', 'barman', (url) => ({ url: `${url}/cnpg`, server: 'shop' })],
    ])(
      'a %s repository in S3, and replays its WAL in an image that has no such tool',
      async ([type, folder, keysFor]) => {
        const made = await backup('postgres-repositories', `failover/${folder}`);
        await uploadFolder(bucket.client, 'backups', type, made);
        const source = { type, ...keysFor(`s3://backups/${type}`), endpoint: bucket.endpoint, secret: 's3' };
        const assert = [{ recoveryPoint: { max: '1h' } }];

        const check = await run({
          name: type,
          source,
          engine: 'postgres',
          image: images['postgres-15'],
          assert,
        });

        expect(check).toMatchObject({
          status: 'passed',
          reason: null,
          evidence: { facts: { totalRows: 110 } },
        });
        const plan = await system.api.get(`plans/${type}`);
        expect(plan.newestPassedBackupAt).toBe(check.evidence.recovery.point);
      },
    );

    test('a listing of backups, longer than a termination message', async () => {
      await Promise.all(Array.from({ length: 150 }, (_, day) => upload(`many/day-${day}.dump`, 'x')));
      await system.api.apply({
        plans: [postgresPlan('many', '', { source: inBucket('s3', 'many/*.dump') })],
      });
      await system.api.untilRead('workers/local', ({ accepting }) => accepting);

      const { items, total } = await system.api.get('plans/many/backups');
      expect([items.length, total]).toEqual([150, 150]);
      expect(items).toContainEqual(
        expect.objectContaining({ name: 's3://backups/many/day-7.dump', verdict: null }),
      );
    });

    test("a fleet's members, more than a termination message holds, and then one member's backup", async () => {
      const names = Array.from({ length: 150 }, (_, number) => `tenant-${number}`);
      for (const name of [...names, 'test-1'])
        await upload(`fleet/${name}/shop.dump`, name === 'tenant-7' ? dump : 'x');
      // The members wait for a worker that is not there, but for one.
      const overrides = { '*': { workers: { site: 'none' } }, 'tenant-7': { workers: {} } };
      const source = inBucket('s3', 'fleet/{each}/*.dump');

      const discovery = await run(
        postgresPlan('fleet', '', { source, each: { exclude: ['test-*'], overrides } }),
      );
      expect(discovery.evidence.members.map(({ name }) => name)).toEqual(names.sort());

      const [{ id }] = (await system.api.get('checks?plan=fleet.tenant-7')).items;
      expect(await system.api.settled(id, slowly)).toMatchObject(shopPassed);
    });

    test('nothing with a wrong key, and does not blame the backup', async () => {
      await site.createSecret('wrong', { ...bucket.environment, AWS_SECRET_ACCESS_KEY: 'not-the-right-key' });
      const check = await run(postgresPlan('wrong', '', { source: inBucket('wrong'), attempts: 1 }));

      expect(check).toMatchObject({ status: 'infrastructure_error', reason: { code: 'source_denied' } });
      expect(JSON.stringify(check)).not.toContain('not-the-right-key');
    });

    test('a dump in a restic repository in S3, with a password as an editor saves it', async () => {
      const repository = `s3:${bucket.endpoint}/backups/restic`;
      const environment = { ...bucket.environment, RESTIC_REPOSITORY: repository, RESTIC_PASSWORD: 'open' };
      await runProgram('restic', ['init', '--no-cache'], { environment });
      await runProgram('restic', ['backup', '--no-cache', '--stdin', '--stdin-filename', 'shop.dump'], {
        environment,
        input: dump,
      });
      await site.createSecret('restic', { ...bucket.environment, RESTIC_PASSWORD: '\uFEFFopen\r\n' });
      const source = { type: 'restic', repository, inside: 'shop.dump', secret: 'restic' };

      expect(await run(postgresPlan('restic', '', { source }))).toMatchObject(shopPassed);
    });

    test('a SQLite file in a Borg repository on a read-only volume', async () => {
      await site.shell(`
        export HOME=/tmp BORG_REPO=/backups/borg && cd /tmp
        sqlite3 notes.db 'create table notes as select 1 as id union select 2'
        borg init --encryption none && borg create ::monday notes.db && chmod -R a+rX $BORG_REPO`);
      const source = { type: 'borg', repository: '/backups/borg', inside: 'notes.db' };

      expect(await run({ name: 'borg', source, engine: 'sqlite' })).toMatchObject({
        status: 'passed',
        evidence: { facts: { rows: { notes: 2 } } },
      });
    });

    test("an encrypted Redis file over HTTPS, with a key and an authority among the Secret's files", async (context) => {
      const [rdb, ageKey] = (
        await site.shell(`
          cd /tmp && age-keygen -o age.key 2>/dev/null
          redis-server --port 0 --unixsocket redis.sock --daemonize yes >/dev/null
          until redis-cli -s redis.sock mset a 1 b 2 c 3 >/dev/null 2>&1; do sleep 0.1; done
          redis-cli -s redis.sock shutdown save
          zstd --stdout dump.rdb | age --encrypt --identity age.key | base64 && echo @ && cat age.key`)
      ).split('@');
      const { url, certificate } = await serve(Buffer.from(rdb, 'base64'), context);
      await site.createSecret('web', {
        'ca.crt': certificate,
        'age.key': ageKey,
        NODE_EXTRA_CA_CERTS: '/restoreproof/secret/ca.crt',
        AGE_IDENTITY_FILE: '/restoreproof/secret/age.key',
      });
      const source = { type: 'https', url: `${url}/dump.rdb.zst.age`, secret: 'web' };

      expect(await run({ name: 'web', source, engine: 'redis', image: images.redis })).toMatchObject({
        status: 'passed',
        evidence: { facts: { rows: { db0: 3 } } },
      });
    });
  });

  /** One file, under a certificate that nobody trusts by default. */
  async function serve(body, { onTestFinished }) {
    const host = cluster.hostAddress;
    const keyFile = join(system.directory, 'tls.key');
    const request = `req -x509 -newkey ed25519 -nodes -subj /CN=backups -addext subjectAltName=IP:${host}`;
    const certificate = await runProgram('openssl', [...request.split(' '), '-keyout', keyFile]);
    const server = createServer({ key: await readFile(keyFile), cert: certificate }, ({ url }, response) =>
      url.endsWith('.age') ? response.end(body) : response.writeHead(404).end(),
    );
    await once(server.listen(0, host), 'listening');
    onTestFinished(() => server.close());
    return { url: `https://${host}:${server.address().port}`, certificate };
  }

  test('the namespace is left holding only the floor policy', async () => {
    expect(await site.contents()).toEqual(floorOnly);
  });
});
