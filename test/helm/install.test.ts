// One installation, followed from its first revision to its removal. The tests run in order.
import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { button, launchBrowser, newPage, signIn } from '../console/browser.ts';
import { apiClient } from '../support/api.ts';
import { images, kubectlFor } from '../support/cluster.ts';
import { folderWith } from '../support/folder.ts';
import { newIngress } from '../support/ingress.ts';
import { runCommand } from '../support/processes.ts';
import { startReceiver } from '../support/receiver.ts';
import { lacksPrograms } from '../support/requirements.ts';
import { until } from '../support/wait.ts';
import { provideBackups, releaseFile } from './backups.ts';
import { controlPlaneChart, helm, root, workerChart } from './helm.ts';
import { forwardScheduler } from './port-forward.ts';

const kubeconfig = inject('kubeconfig');
const namespace = 'restoreproof';
const jobNamespace = 'restoreproof-worker-jobs';

const planFor = (name) => ({
  name,
  source: { type: 'file', volume: 'backups', path: `${name}.sql`, secret: 'store' },
  engine: 'postgres',
  engineVersion: '17',
  assert: [{ rows: { table: 'orders', min: 5 } }],
  notify: ['oncall'],
});

const oncall = {
  name: 'oncall',
  type: 'webhook',
  url: { file: '/etc/restoreproof/secrets/oncall/url' },
  events: ['check.finished'],
};

/** For waits on Pods, and on polls that run kubectl. */
const slowly = { intervalMs: 400, timeoutMs: 280_000 };
const pollSlowly = (probe) => expect.poll(probe, { interval: slowly.intervalMs, timeout: slowly.timeoutMs });

function newCheckout(files = {}) {
  const folder = folderWith(files);
  symlinkSync(join(root, 'infra'), join(folder, 'infra'));
  return folder;
}

const runIn = (cwd, command) =>
  promisify(execFile)('sh', ['-c', command], { cwd, env: { ...process.env, KUBECONFIG: kubeconfig } });

const ok = (link) => ({ link, status: 'ok' });

const cannotRun = !kubeconfig || lacksPrograms('chromium', 'nginx', 'openssl');

describe.skipIf(cannotRun)('an installation of both charts', { timeout: 600_000 }, () => {
  const kubectl = kubectlFor(kubeconfig);
  const inRelease = (...args) => kubectl(['-n', namespace, ...args]);
  const get = async (...args) => JSON.parse(await inRelease('get', '-o', 'json', ...args));
  const podsOf = async (components) =>
    (await get('pods', '-l', `app.kubernetes.io/component in (${components})`)).items;
  const podIds = async () =>
    (await podsOf('redis,scheduler,reporter,executor')).map(({ metadata }) => metadata.uid);
  const release = (args, values) =>
    helm([...args, '--kubeconfig', kubeconfig, '-n', namespace, '--wait', '--timeout', '10m'], values);
  const upgrade = (changes) =>
    release(['upgrade', '--install', 'restoreproof', controlPlaneChart], { ...values, ...changes });
  const cli = (args, cwd) =>
    runCommand(args, { cwd, environment: { RESTOREPROOF_URL: forward.url, RESTOREPROOF_TOKEN: token } });

  const receivers = [];
  let values;
  let forward;
  let ingress;
  let token;
  let api;

  afterAll(() => Promise.all([forward, ingress, ...receivers].map((server) => server?.stop())));

  const run = async (plan) => api.settled(await api.enqueue(plan), slowly);

  async function putSecret(name, stringData, where = namespace) {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
    await kubectl(['-n', where, 'apply', '--server-side', '--force-conflicts', '-f', '-'], secret);
  }

  async function pointChannelAtNewReceiver() {
    receivers.unshift(await startReceiver(inject('hostAddress')));
    await putSecret('oncall', { url: `${receivers[0].url}PLANTED-hook` });
  }

  /** Gives the check's id once its restore has begun, and a function that lets it go on. */
  async function startHeldCheck() {
    const id = await api.enqueue('held');
    await api.untilRead(`checks/${id}`, ({ status }) => status === 'running', slowly);
    const running = ['get', 'pods', '--field-selector=status.phase=Running', '-o', 'name'];
    await pollSlowly(() => kubectl(['-n', jobNamespace, ...running])).not.toBe('');
    const pod = (await kubectl(['-n', jobNamespace, ...running])).trim();
    return { id, letGo: () => kubectl(['-n', jobNamespace, 'exec', pod, '--', 'touch', releaseFile]) };
  }

  test('applies the plans in its values, under restricted Pod Security', async () => {
    await kubectl(['apply', '--server-side', '--field-manager=test', '-f', '-'], {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: namespace, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
    });
    await pointChannelAtNewReceiver();

    // The test cluster has no DNS, so the Services get fixed addresses and the Pods are told their names.
    const apiAddress = await kubectl(['get', 'service/kubernetes', '-o', 'jsonpath={.spec.clusterIP}']);
    const [schedulerIp, redisIp] = ['11', '12'].map((last) => apiAddress.replace(/\d+$/, last));
    const hostAliases = [
      { ip: schedulerIp, hostnames: [`restoreproof.${namespace}.svc`] },
      { ip: redisIp, hostnames: [`restoreproof-redis.${namespace}.svc`] },
    ];
    const [repository, tag] = images.restoreproof.split(':');
    ingress = await newIngress({ host: inject('hostAddress'), prefix: '/restoreproof' });
    values = {
      image: { repository, tag },
      publicUrl: ingress.url,
      pod: { hostAliases },
      redis: { image: images.redis, service: { clusterIP: redisIp } },
      scheduler: { service: { clusterIP: schedulerIp } },
      plans: [planFor('shop'), planFor('held')],
      channels: [oncall],
      channelSecrets: ['oncall'],
    };
    await upgrade();

    forward = await forwardScheduler(kubeconfig, namespace);
    await ingress.serve([forward.url]);
    token = atob((await get('secret/restoreproof-admin')).data.token);
    api = apiClient(forward.url, token);
    expect((await api.get('plans')).items.map(({ name }) => name).sort()).toEqual(['held', 'shop']);
    expect((await get('configmap/restoreproof-status')).data).toMatchObject({
      status: 'succeeded',
      revision: '1',
    });
  });

  test('gets a worker with only a URL and a token, from the command that the console prints', async () => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await newPage(browser, ingress.origin, { ignoreHTTPSErrors: true });
    await signIn(page, token, `${ingress.url}/projects/default/workers`);
    await button(page, 'Add a worker').click();
    await page.getByLabel('Name').fill('main');
    await button(page, 'Add worker').click();
    const command = await page.getByLabel('The command for Kubernetes').innerText();
    expect(command).toContain(`--set url=${ingress.url} `);

    // Only what is particular to this cluster: the proxy's private authority, the engine's image and the backups.
    await putSecret('authority', { 'ca.crt': readFileSync(ingress.certificate, 'utf8') });
    const kubernetes = {
      engineImages: { postgres: images.postgres },
      volumes: { backups: { claim: 'backups' } },
      resources: { cpu: '100m', scratch: '500Mi' },
    };
    const checkout = newCheckout({ 'values.yaml': JSON.stringify({ caSecret: 'authority', kubernetes }) });
    await runIn(checkout, `${command} --values values.yaml`);
    await provideBackups(kubectl, jobNamespace);
    await api.untilRead('workers/main', ({ accepting }) => accepting);

    expect(Object.keys((await get('secret/restoreproof-worker')).data)).toEqual(['token']);
    const given = await inRelease(
      'get',
      'deployment/restoreproof-worker',
      'configmap/restoreproof-worker',
      '-o=yaml',
    );
    expect(given).not.toMatch(/redis/i);
  });

  test('lets doctor find a missing Secret, and that NetworkPolicies are not enforced here', async () => {
    const { stdout } = await cli(['doctor', '--plan=shop', '--timeout=4m', '--json']);
    expect(JSON.parse(stdout).findings).toMatchObject([
      ...['scheduler', 'Redis', 'reporter', 'last apply', 'worker main'].map(ok),
      ...['main: permissions', 'main: job namespace', 'main: Pods', 'main: StorageClass'].map(ok),
      {
        link: 'main: NetworkPolicies',
        status: 'warning',
        message: expect.stringContaining('not enforced'),
      },
      { link: 'channel oncall', status: 'warning' },
      { link: 'main: Secret of shop', status: 'broken', remedy: expect.stringContaining('Secret store') },
    ]);
    await putSecret('store', { RESTIC_PASSWORD: 'PLANTED-source' }, jobNamespace);
  });

  test('passes a check of a plan from the values, and tells its channel', async () => {
    const check = await run('shop');
    expect(check).toMatchObject({ status: 'passed', evidence: { facts: { rows: { 'public.orders': 5 } } } });
    expect(check.evidence.warnings).toContainEqual(
      expect.stringContaining('does not enforce NetworkPolicies'),
    );
    await expect.poll(() => receivers[0].ofType('check.finished')).toHaveLength(1);
  });

  test('writes nothing in a revision with the same values, and lets a check run across upgrades', async () => {
    const { id, letGo } = await startHeldCheck();
    const before = { changes: await api.get('changes'), pods: await podIds() };

    await upgrade();
    expect(await api.get('last-apply')).toMatchObject({
      revision: '2',
      message: 'Applied: 0 created, 0 updated, 0 removed, 3 unchanged.',
    });
    expect({ changes: await api.get('changes'), pods: await podIds() }).toEqual(before);

    const oldPods = async () => (await podIds()).filter((uid) => before.pods.includes(uid));
    async function upgradeControlPlane() {
      await upgrade({ logLevel: 'debug' });
      // Only Redis is left of the old Pods.
      await pollSlowly(oldPods).toHaveLength(1);
      await forward.reconnect();
    }
    await Promise.all([
      upgradeControlPlane(),
      release(['upgrade', 'restoreproof-worker', workerChart, '--reuse-values', '--set', 'capacity=3']),
    ]);
    values.logLevel = 'debug';

    await letGo();
    expect(await api.settled(id, slowly)).toMatchObject({ status: 'passed', attempts: 1 });
  });

  test('shows the FATAL line of a broken plan in four places, until the next success', async () => {
    const broken = { ...planFor('broken'), notify: ['oncal'] };
    await expect(upgrade({ plans: [broken] })).rejects.toThrow('restoreproof-reconcile');

    const log = await inRelease('logs', 'job/restoreproof-reconcile');
    const [line, ...more] = log.split('\n').filter((text) => text.includes('FATAL'));
    expect(more).toEqual([]);
    expect(line).toMatch(
      /^FATAL POST \/v1\/projects\/default\/apply got 4\d\d: Plan broken notifies "oncal"/,
    );

    const [pod] = await podsOf('reconcile');
    expect(pod.status.containerStatuses[0].state.terminated.message).toBe(line);
    expect((await get('configmap/restoreproof-status')).data).toEqual({
      status: 'failed',
      message: line,
      revision: '4',
      time: expect.stringMatching(/^\d{4}-.*Z$/),
    });
    expect((await cli(['doctor'])).stdout).toContain(line);

    await release(['rollback', 'restoreproof', '3']);
    expect((await get('configmap/restoreproof-status')).data.status).toBe('succeeded');
    expect((await api.get('last-apply')).status).toBe('succeeded');
  });

  test("takes up a changed admin token, channel URL and worker's token with no revision and no restart", async () => {
    const before = await podIds();
    await putSecret('restoreproof-worker', { token: (await api.post('workers/main/rotate')).token });
    await pointChannelAtNewReceiver();
    token = 'rp_the-next-admin-token-of-a-test';
    await putSecret('restoreproof-admin', { token });
    // Any change to a Pod makes the kubelet refresh its files now, instead of within a minute or two.
    await inRelease('annotate', 'pods', '--all', 'refreshed=now');

    api = apiClient(forward.url, token);
    await api.untilRead('workers/main', () => true, slowly);
    expect((await run('shop')).status).toBe('passed');
    await until('a message at the new URL', async () => {
      await cli(['channels', 'test', 'oncall']);
      return receivers[0].received.length > 0;
    });

    expect(await podIds()).toEqual(before);
    for (const { status } of await podsOf('scheduler,reporter,executor')) {
      expect(status.containerStatuses[0].restartCount).toBe(0);
    }
  });

  test('moves the worker to Redis, with the command that `workers rotate` prints', async () => {
    const checkout = newCheckout({ 'values.yaml': JSON.stringify({ pod: values.pod }) });
    const { stdout } = await cli(['workers', 'rotate', 'main', '--link', 'redis'], checkout);
    const [command] = /helm upgrade(.*\\\n)*.*/.exec(stdout);
    await ingress.kill();

    await runIn(checkout, `${command} --values values.yaml --wait`);
    await api.untilRead('workers/main', ({ accepting }) => accepting);
  });

  test("gives a support bundle with a running check's objects, the log from before a restart, and no secret", async () => {
    const { id } = await startHeldCheck();
    await inRelease('exec', 'deployment/restoreproof-worker', '--', 'sh', '-c', 'kill 1');
    const hasRestarted = async () => {
      const [{ restartCount, ready }] = (await podsOf('executor'))[0].status.containerStatuses;
      return restartCount === 1 && ready;
    };
    await pollSlowly(hasRestarted).toBe(true);
    await api.untilRead('workers/main', ({ accepting }) => accepting);

    const cwd = folderWith();
    expect(await cli(['support-bundle', id, '-o', 'bundle.json'], cwd)).toMatchObject({ code: 0 });
    const text = readFileSync(join(cwd, 'bundle.json'), 'utf8');
    const { missing, checks, workers } = JSON.parse(text);
    const ofCheck = { metadata: { labels: { 'restoreproof.dev/check': id } } };
    expect({ missing, checks }).toMatchObject({ missing: [], checks: [{ id, status: 'running' }] });
    expect(workers[0].platform).toMatchObject({
      version: { gitVersion: expect.stringMatching(/^v1\./) },
      'network-plugin': expect.any(String),
      'executor-pod': { containerStatuses: [{ restartCount: 1 }] },
      'previous-log': expect.arrayContaining([expect.stringContaining(id)]),
      jobs: [ofCheck],
      pods: [ofCheck],
      claims: [{ status: { phase: 'Bound' } }],
    });
    expect(workers[0].platform.policies).toHaveLength(2);

    const secret = async (name, key) => atob((await get(`secret/${name}`)).data[key]);
    const secrets = [
      'PLANTED',
      token,
      await secret('restoreproof-redis', 'password'),
      new URL(JSON.parse(await secret('restoreproof-worker', 'identity')).redisUrl).password,
    ];
    expect(secrets.filter((planted) => text.includes(planted))).toEqual([]);
  });

  test('leaves the job namespace deletable when it is uninstalled during that check', async () => {
    const finalizers = ['get', 'jobs,pods', '-o', 'jsonpath={.items[*].metadata.finalizers}'];
    expect(await kubectl(['-n', jobNamespace, ...finalizers])).toContain('restoreproof');

    await release(['uninstall', 'restoreproof-worker']);
    expect(await kubectl(['-n', jobNamespace, 'get', 'jobs,pods,roles', '-o', 'name'])).toBe('');
    expect(await kubectl(['-n', jobNamespace, 'get', 'pvc/backups', '-o', 'jsonpath={.status.phase}'])).toBe(
      'Bound',
    );

    await Promise.all([
      kubectl(['delete', 'namespace', jobNamespace, '--timeout=120s']),
      release(['uninstall', 'restoreproof']),
    ]);
    const left = await inRelease('get', 'secrets,deployments,statefulsets,jobs,roles', '-o', 'name');
    expect(left).toBe('secret/authority\nsecret/oncall\n');
  });
});
