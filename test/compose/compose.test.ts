import { execFile } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DockerComposeEnvironment, GenericContainer, Wait } from 'testcontainers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sqliteBackup } from '../cli/fixtures.ts';
import { apiClient } from '../support/api.ts';
import { images } from '../support/cluster.ts';
import { folderWith } from '../support/folder.ts';
import { findProgram, lacks } from '../support/requirements.ts';

const run = promisify(execFile);
const root = join(import.meta.dirname, '../..');
const engine = join(root, 'infra/cluster/docker-engine');
const mailImage = 'localhost/mailpit:1';

const programs = ['docker', 'dockerd', 'docker-compose', 'mailpit', 'mmdebstrap'];
const canStart = process.getuid() === 0 && existsSync('/sys/fs/cgroup/memory') && programs.every(findProgram);

const compose = async (...args) => (await run('docker-compose', args, { cwd: root })).stdout;

/** From here on, every Docker client of this process reaches the test engine. */
async function startEngine() {
  const { stdout } = await run(engine, ['up', 'base', 'redis']);
  for (const [, name, value] of stdout.matchAll(/(\w+)=(\S+)/g)) process.env[name] = value;
  Object.assign(process.env, {
    BASE_IMAGE: images.base,
    PREBUILT: 'true',
    REDIS_IMAGE: images.redis,
    MAIL_IMAGE: mailImage,
    LISTEN_ADDRESS: process.env.TESTCONTAINERS_HOST_OVERRIDE,
    // BuildKit asks a registry about the base image.
    DOCKER_BUILDKIT: '0',
  });
}

async function buildMailImage() {
  const folder = mkdtempSync(join(tmpdir(), 'restoreproof-mail-'));
  try {
    copyFileSync(findProgram('mailpit'), join(folder, 'mailpit'));
    const steps = [
      `FROM ${images.base}`,
      'COPY mailpit /',
      'ENTRYPOINT ["/mailpit", "--disable-version-check"]',
    ];
    writeFileSync(join(folder, 'Dockerfile'), steps.join('\n'));
    await GenericContainer.fromDockerfile(folder).build(mailImage, { deleteOnExit: false });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

describe.skipIf(lacks(`root, cgroup v1 and ${programs.join(', ')}`, canStart))('docker compose up', () => {
  let environment;
  let host;
  let api;
  let backups;

  const inService = (service, ...command) => environment.getContainer(`${service}-1`).exec(command);

  beforeAll(async () => {
    backups = mkdtempSync(join(tmpdir(), 'restoreproof-backups-'));
    chmodSync(backups, 0o755);
    cpSync(join(root, 'examples/compose/backups'), backups, { recursive: true });
    process.env.BACKUPS = backups;

    await startEngine();
    await buildMailImage();
    environment = await new DockerComposeEnvironment(root, 'docker-compose.yml')
      .withProjectName('restoreproof')
      .withClientOptions({ executable: { executablePath: 'docker-compose', standalone: true } })
      .withWaitStrategy('example-1', Wait.forOneShotStartup())
      .withWaitStrategy('mail-1', Wait.forHttp('/readyz', 8025))
      .withStartupTimeout(225_000)
      .up();

    host = environment.getContainer('scheduler-1').getHost();
    const { stdout: token } = await inService('scheduler', 'cat', '/var/lib/restoreproof/token');
    api = apiClient(`http://${host}:7420`, token.trim());
  }, 600_000);

  afterAll(async () => {
    await run(engine, ['down']);
    rmSync(backups, { recursive: true });
  });

  test('verifies the example backup in a sandbox, and sends mail', async () => {
    const { items } = await api.untilRead('checks', ({ items }) => items.length === 1);
    expect(await api.settled(items[0].id)).toMatchObject({
      status: 'passed',
      evidence: { facts: { rows: { 'public.orders': 5, 'public.products': 3 } }, warnings: [] },
    });

    const mail = async () => (await (await fetch(`http://${host}:8025/api/v1/messages`)).json()).messages;
    await expect
      .poll(mail)
      .toContainEqual(expect.objectContaining({ Subject: expect.stringContaining('shop') }));
  });

  test("verifies an operator's own Redis, SQLite and file backups with the image's engines", async () => {
    sqliteBackup(backups, { name: 'wiki.db' });
    await run('tar', [
      '-czf',
      join(backups, 'files.tar.gz'),
      '-C',
      folderWith({ 'a.txt': 'a', 'b.txt': 'b' }),
      '.',
    ]);
    await compose('exec', '-T', 'redis', 'redis-cli', 'save');
    await compose('cp', 'redis:/data/dump.rdb', backups);
    await run('chmod', ['-R', 'a+rX', backups]);

    const files = { sqlite: 'wiki.db', files: 'files.tar.gz', redis: 'dump.rdb' };
    const plans = Object.entries(files).map(([name, file]) => ({
      name,
      source: { type: 'file', path: `/backups/${file}` },
    }));
    await api.apply({ plans });
    for (const name of Object.keys(files)) {
      expect(await api.run(name)).toMatchObject({ status: 'passed', evidence: { engine: { name } } });
    }
  });

  test("has the official PostgreSQL image's locale, and rclone for restic", async () => {
    const dump = [
      "CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE = 'en_US.utf8';",
      '\\connect shop',
      'CREATE TABLE orders AS SELECT 1 AS id;',
    ];
    writeFileSync(join(backups, 'official.sql'), `${dump.join('\n')}\n`, { mode: 0o644 });
    await api.apply({
      plans: [
        { name: 'official', engine: 'postgres', source: { type: 'file', path: '/backups/official.sql' } },
      ],
    });
    const { status, evidence } = await api.run('official');
    expect(status).toBe('passed');
    expect(JSON.stringify(evidence)).not.toContain('en_US');

    const init = [
      'env',
      'RESTIC_PASSWORD=a',
      'restic',
      '--no-cache',
      '-r',
      'rclone::local:/tmp/repository',
      'init',
    ];
    expect(await inService('executor', ...init)).toMatchObject({ exitCode: 0 });
  });

  test.each(['scheduler', 'reporter', 'executor'])('runs the %s with no privilege', async (service) => {
    const { stdout } = await inService(service, 'cat', '/proc/self/status');
    for (const line of ['Uid:\t10001', 'CapBnd:\t0000000000000000', 'NoNewPrivs:\t1', 'Seccomp:\t2']) {
      expect(stdout).toContain(line);
    }
  });

  // AppArmor is left out, since not every machine has it.
  test.each(['seccomp', 'systempaths'])("needs the executor's %s option for bubblewrap", async (option) => {
    const { executor } = JSON.parse(await compose('config', '--format', 'json')).services;
    const sandboxWith = (options) => {
      const flags = [
        '--rm',
        '--cap-drop=ALL',
        '--entrypoint=bwrap',
        ...options.map((o) => `--security-opt=${o}`),
      ];
      const sandbox = ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'echo', 'inside'];
      return run('docker', ['run', ...flags, executor.image, ...sandbox], { cwd: root });
    };

    expect((await sandboxWith(executor.security_opt)).stdout).toBe('inside\n');
    const others = executor.security_opt.filter((given) => !given.startsWith(option));
    await expect(sandboxWith(others)).rejects.toThrow(/bwrap: /);
  });

  // The engine reaches no package registry, so this step of the Dockerfile runs beside it, on the installed packages.
  test('sends Docker all that it takes to build the program in a fresh clone', async () => {
    const folder = folderWith();
    const stage = [
      '--target=build',
      '--build-arg=BASE_IMAGE',
      '--build-arg=PREBUILT',
      '--file=infra/images/Dockerfile',
    ];
    const { stdout: image } = await run('docker', ['build', '--quiet', ...stage, root], { cwd: root });
    const { stdout: container } = await run('docker', ['create', image.trim(), 'true']);
    await run('docker', ['cp', `${container.trim()}:/source/.`, folder]);

    rmSync(join(folder, 'dist'), { recursive: true });
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
    await run('npm', ['run', 'build'], { cwd: folder });
    expect((await run('node', ['dist/restoreproof.js', '--help'], { cwd: folder })).stdout).toContain(
      'executor',
    );
  });

  test('keeps its state when Redis is killed and replaced', async () => {
    await compose('kill', 'redis');
    await compose('up', '--detach', '--force-recreate', 'redis');
    await api.untilRead('plans/shop', () => true);

    const plans = JSON.parse(await compose('run', '--rm', '--no-deps', '-T', 'cli', 'plans', '--json'));
    expect(plans).toContainEqual(expect.objectContaining({ name: 'shop', health: 'proven' }));
  });
});
