import { kubernetesSettingsSchema } from '@restoreproof/executor/kubernetes-settings';
import { randomId } from '@restoreproof/service-kit/ids';
import { createLog } from '@restoreproof/service-kit/log';
import { descriptionSchema, diagnosisSchema } from '@restoreproof/workflows/api';
import { planSchema } from '@restoreproof/workflows/schemas';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { executionWorkload } from '../../services/executor/src/kubernetes/execution-workload.ts';
import { jobOf } from '../../services/executor/src/kubernetes/manifests.ts';
import { KubernetesRuntime } from '../../services/executor/src/kubernetes/runtime.ts';
import { runtimeContract } from '../contracts/runtime-contract.ts';
import { until } from '../support/wait.ts';
import { createSite, floorOnly, postgresPlan, slowly } from './site.ts';

const cluster = inject('cluster');
const never = new AbortController().signal;

function assignmentOf(plan = postgresPlan('held', 'held.sql')) {
  return { executionId: randomId(), checkId: randomId(), attempt: 1, plan: planSchema.parse(plan) };
}

describe.skipIf(!cluster)('the Kubernetes runtime', { timeout: 300_000 }, () => {
  let site;

  beforeAll(async () => {
    site = await createSite(cluster);
  });

  afterAll(() => site?.remove());

  function newWorker(more = {}) {
    const settings = kubernetesSettingsSchema.parse({ ...site.settings, ...more });
    const owner = { project: 'default', worker: randomId() };
    const log = createLog('executor', 'silent');
    return { owner, settings, newRuntime: () => new KubernetesRuntime({ settings, address: owner, log }) };
  }

  /** A worker of its own. It is uninstalled when the test ends, with only `list` and `remove`. */
  async function openWorker({ onTestFinished }, more = {}) {
    const { owner, settings, newRuntime } = newWorker(more);
    const runtime = newRuntime();
    await runtime.open(() => {});
    onTestFinished(async () => {
      for (const id of await runtime.list().catch(() => []))
        await until('removal', () => runtime.remove(id), slowly);
      await runtime.close();
    });

    const observed = (assignment, isWanted) =>
      until('the workload', async () => [await runtime.observe(assignment)].find(isWanted), slowly);
    return { runtime, observed, context: { owner, settings } };
  }

  const isRunning = ({ state }) => state === 'running';

  describe.concurrent('like every runtime, it', () => {
    const newPlace = () => ({
      ...newWorker(),
      plans: { quick: postgresPlan('shop', 'shop.dump'), endless: postgresPlan('held', 'held.sql') },
      kill: (id) =>
        site.kubectl(['delete', 'pods', '--selector', `restoreproof.dev/execution=${id}`, '--wait=false']),
    });
    runtimeContract(newPlace, slowly);
  });

  describe.concurrent('workloads', () => {
    test('only the fetching container has the Secret and the volume, and the Pod owns its claim', async (context) => {
      const { runtime, observed } = await openWorker(context, { userId: 23_456 });
      await site.createSecret('private', { RESTIC_PASSWORD: 'only-for-fetching' });
      const source = { type: 'file', path: '/backups/held.sql', secret: 'private' };
      const assignment = assignmentOf(postgresPlan('held', '', { source }));
      await runtime.start(assignment, never);
      await observed(assignment, ({ progress }) => progress?.phase === 'restore');

      const selector = `restoreproof.dev/execution=${assignment.executionId}`;
      const [pod] = await site.objects('pods', selector);
      const look = 'id -u; env; cat /proc/mounts';
      const seen = await site.kubectl(['exec', pod.metadata.name, '-c', 'restore', '--', 'sh', '-c', look]);
      expect(seen).toMatch(/^23456\n/);
      expect(seen).toContain(' /restoreproof/scratch ');
      expect(seen).not.toMatch(/only-for-fetching| \/backups |serviceaccount|\/secret |\.ssh/);
      expect(await site.objects('persistentvolumeclaims', selector)).toMatchObject([
        { metadata: { ownerReferences: [{ kind: 'Pod', uid: pod.metadata.uid }] } },
      ]);

      await site.letGo(pod);
      expect(await observed(assignment, ({ evidence }) => evidence)).toMatchObject({
        evidence: { verdict: 'passed' },
      });
    });

    test("a worker neither sees nor touches another's workload", async (context) => {
      const [owner, other] = [await openWorker(context), await openWorker(context)];
      const assignment = assignmentOf();
      await owner.runtime.start(assignment, never);
      const { handle } = await owner.observed(assignment, isRunning);

      expect(await other.runtime.list()).toEqual([]);
      expect(await other.runtime.remove(assignment.executionId)).toBe(true);
      await owner.runtime.start(assignment, never);
      expect(
        await site.objects('pods', `restoreproof.dev/execution=${assignment.executionId}`),
      ).toMatchObject([{ metadata: expect.not.objectContaining({ deletionTimestamp: expect.anything() }) }]);
      expect(await owner.runtime.observe({ ...assignment, handle })).toMatchObject({
        state: 'running',
        handle,
      });
    });

    test('a create that lands late is listed for sweeping, and once stopped no start revives it', async (context) => {
      const worker = await openWorker(context);
      const { runtime } = worker;
      const assignment = assignmentOf();
      await site.create(jobOf(executionWorkload(assignment, worker.context), worker.context, new Date()));
      expect(await runtime.list()).toEqual([assignment.executionId]);

      await until('the stop', () => runtime.stop(assignment.executionId), slowly);
      await runtime.start(assignment, never);

      const selector = `restoreproof.dev/execution=${assignment.executionId}`;
      expect(await site.objects('jobs', selector)).toMatchObject([{ spec: { suspend: true } }]);
      expect(await site.objects('pods', selector)).toEqual([]);
    });

    test('a Job that is deleted leaves its Pod running, and both are absent only once they are gone', async (context) => {
      const { runtime, observed } = await openWorker(context);
      const started = assignmentOf();
      await runtime.start(started, never);
      const assignment = { ...started, handle: (await observed(started, isRunning)).handle };
      const selector = `restoreproof.dev/execution=${assignment.executionId}`;

      await site.kubectl(['delete', 'jobs', '--selector', selector, '--wait=false']);
      expect(await runtime.observe(assignment)).toMatchObject({ state: 'running' });

      for (const kind of ['pods', 'jobs']) {
        const [{ metadata }] = await site.objects(kind, selector);
        await site.kubectl([
          'patch',
          kind,
          metadata.name,
          '--type',
          'merge',
          '-p',
          '{"metadata":{"finalizers":null}}',
        ]);
      }
      await observed(assignment, ({ state }) => state === 'absent');
    });

    const missingSecret = { source: { type: 'file', path: '/backups/held.sql', secret: 'missing' } };

    test.for([
      ['a missing Secret', {}, missingSecret, /secret "missing" not found/],
      ['no node that fits', { nodeSelector: { disk: 'none' } }, {}, /Unschedulable.*node affinity\/selector/],
      ['a claim that is not bound', { storageClass: 'missing' }, {}, /storageclass.* "missing" not found/],
      [
        'Pod Security',
        { podAnnotations: { 'container.apparmor.security.beta.kubernetes.io/restore': 'unconfined' } },
        {},
        /FailedCreate.*violates PodSecurity "restricted/,
      ],
    ])(
      "it says in Kubernetes' words that it waits for %s, and can be stopped",
      async ([, settings, plan, cause], context) => {
        const { runtime, observed } = await openWorker(context, settings);
        const assignment = assignmentOf(postgresPlan('held', 'held.sql', plan));
        await runtime.start(assignment, never);

        const status = await observed(assignment, ({ waitingFor }) => cause.test(waitingFor));
        expect(status.state).toBe('pending');
        await until('the stop', () => runtime.stop(assignment.executionId), slowly);
      },
    );
  });

  describe.concurrent('doctor', { timeout: 900_000 }, () => {
    /** Each probe then has as long as any other Pod in these tests. */
    const timeoutMs = 600_000;
    const outline = (findings) =>
      diagnosisSchema.parse(findings).map(({ link, status }) => `${link}: ${status}`);

    test('it probes from Pods to each source, and later evidence says what it found of policies', async (context) => {
      const { runtime, observed } = await openWorker(context);
      const plans = [
        postgresPlan('good', 'shop.dump'),
        postgresPlan('empty', '*.nothing'),
        postgresPlan('secretless', '', {
          source: { type: 'file', path: '/backups/shop.dump', secret: 'absent' },
        }),
        postgresPlan('imageless', 'shop.dump', { engineVersion: 3 }),
        postgresPlan('forbidden', 'shop.dump', { image: 'postgis/postgis' }),
      ];
      const findings = await runtime.diagnose(
        plans.map((plan) => planSchema.parse(plan)),
        timeoutMs,
      );

      expect(outline(findings)).toEqual([
        'permissions: ok',
        'job namespace: ok',
        'Pods: ok',
        cluster.isOwn ? 'NetworkPolicies: warning' : expect.stringMatching(/^NetworkPolicies/),
        'StorageClass: ok',
        'source of good: ok',
        'source of empty: warning',
        'Secret of secretless: broken',
        'image of imageless: broken',
        'plan forbidden: broken',
      ]);

      const assignment = assignmentOf(postgresPlan('truncated', 'truncated.dump'));
      await runtime.start(assignment, never);
      const { evidence } = await observed(assignment, ({ state }) => state === 'finished');
      const caveats = evidence.warnings.filter((warning) => warning.includes('NetworkPolicies'));
      expect(caveats).toEqual(
        findings[3].status === 'ok' ? [] : [expect.stringContaining('does not enforce')],
      );
    });

    test('it names a StorageClass that does not exist', async (context) => {
      const { runtime } = await openWorker(context, { storageClass: 'missing' });

      expect((await runtime.diagnose([], timeoutMs)).at(-1)).toMatchObject({
        link: 'StorageClass',
        status: 'broken',
        message: expect.stringContaining('"missing" not found'),
      });
    });

    test('a probe that runs out of time is a warning, and says how to give it longer', async (context) => {
      const { runtime } = await openWorker(context, { nodeSelector: { disk: 'none' } });

      expect((await runtime.diagnose([], 27_000)).slice(2)).toMatchObject(
        ['Pods', 'StorageClass'].map((link) => ({
          link,
          status: 'warning',
          message: expect.stringContaining('A probe gave no answer in'),
          remedy: expect.stringContaining('doctor --timeout 4m'),
        })),
      );
    });

    test('without its Role the worker is blocked, and doctor lists what it may not do', async (context) => {
      const { runtime } = await openWorker(context, { namespace: 'default' });

      expect(runtime.status().blocked).toContain('forbidden');
      expect(await runtime.diagnose([], timeoutMs)).toMatchObject([
        { link: 'permissions', status: 'broken', message: expect.stringContaining('create jobs') },
      ]);
    });

    test('a description holds the workload, and no password from a URL', async (context) => {
      const egress = { proxy: 'http://user:proxy-password@proxy.invalid:3128' };
      const { runtime, observed } = await openWorker(context, { egress, nodeSelector: { disk: 'none' } });
      const source = { type: 'https', url: 'https://user:source-password@backups.invalid/shop.dump' };
      const assignment = assignmentOf(postgresPlan('remote', '', { source }));
      await runtime.start(assignment, never);
      await observed(assignment, ({ waitingFor }) => /selector/.test(waitingFor));
      const description = descriptionSchema.parse(await runtime.describe());

      expect(description).toMatchObject({
        version: { gitVersion: runtime.status().version },
        jobs: [{ metadata: { name: `restoreproof-${assignment.executionId}` } }],
        pods: [{ status: { phase: 'Pending' } }],
        claims: [{}],
      });
      expect(JSON.stringify(description)).not.toMatch(/(proxy|source)-password/);
    });
  });

  test('uninstalling every worker left only the floor policy', async () => {
    expect(await site.contents()).toEqual(floorOnly);
  });

  test('a worker takes no work in a namespace that has no floor', async (context) => {
    await site.kubectl(['delete', ...floorOnly]);
    const { runtime } = await openWorker(context);

    expect(runtime.status().blocked).toContain('has no NetworkPolicy restoreproof-floor');
  });
});
