// A small check from enqueue to verdict, against a bare Job that runs the stock restore commands. Both clocks stop at
// the outcome that the Pod's status gives once its container has exited, and neither waits for the Job to be Complete.
// Both use the same image, backup and kind of scratch volume, and take turns on one cluster.
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import {
  backupsVolume,
  claimSpec,
  createSite,
  floorOnly,
  plainPod,
  postgresPlan,
} from '../test/kubernetes/site.ts';
import { images, lacksCluster, startCluster } from '../test/support/cluster.ts';
import { startSystem } from '../test/support/system.ts';
import { until } from '../test/support/wait.ts';
import { median } from './engine/measure.ts';

const { values: options } = parseArgs({
  options: { json: { type: 'boolean' }, rounds: { type: 'string', default: '15' } },
});
const rounds = Number(options.rounds);

/** The kubelet looks at its containers once a second. Rounds start at every phase of that, so that neither side is lucky. */
const shiftPhase = (round) => setTimeout((round / rounds) * 1000);

const stockRestore = `
  export PGDATA=/scratch/data PGHOST=/scratch PGUSER=postgres
  initdb --username postgres
  pg_ctl start --options '-k /scratch -c listen_addresses='
  createdb restored
  pg_restore --exit-on-error --dbname restored /backups/shop.dump`;

// Loaded into the executor, which makes no HTTP call but to Kubernetes.
const callCounter = `process.getBuiltinModule('diagnostics_channel').subscribe('undici:request:create', () => console.log('api-call'))`;

async function timeBareJob({ admin: api, settings: { resources } }, name) {
  const scratch = {
    name: 'scratch',
    ephemeral: { volumeClaimTemplate: { spec: claimSpec(resources.scratch) } },
  };
  const spec = plainPod(images.postgres, ['sh', '-ec', stockRestore], [backupsVolume, scratch]);
  const manifest = {
    metadata: { name },
    spec: { backoffLimit: 0, template: { metadata: { labels: { bare: name } }, spec } },
  };

  const startedAt = performance.now();
  const job = await api.create('jobs', manifest);
  for await (const { status } of api.watch('pods', `bare=${name}`, AbortSignal.timeout(120_000))) {
    const exit = status.containerStatuses?.[0].state.terminated;
    if (exit?.exitCode === 0) break;
    if (exit) throw new Error('The bare Job failed.');
  }
  const ms = performance.now() - startedAt;
  await api.delete('jobs', job);
  return ms;
}

async function timeCheck(api, executor) {
  const callsSoFar = () => executor.output().split('api-call').length;
  const callsBefore = callsSoFar();
  const startedAt = performance.now();
  const id = await api.enqueue('shop');
  const { status, reason } = await api.get(`checks/${id}?wait=60s`);
  const ms = performance.now() - startedAt;
  if (status !== 'passed') throw new Error(`The check is ${status}: ${reason?.message}`);

  await api.settled(id);
  return { ms, releasedMs: performance.now() - startedAt, calls: callsSoFar() - callsBefore };
}

async function measure() {
  await using cleanup = new AsyncDisposableStack();
  const cluster = await startCluster({ load: ['restoreproof', 'postgres'] });
  cleanup.defer(cluster.stop);
  const [site, system] = await Promise.all([createSite(cluster), startSystem()]);
  cleanup.defer(site.remove);
  cleanup.defer(system.stop);

  const environment = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(callCounter)}` };
  const executor = await system.startExecutor(
    { runtime: 'kubernetes', kubernetes: site.settings },
    { environment },
  );
  await system.api.apply({ plans: [postgresPlan('shop', 'shop.dump')] });
  const quiet = () =>
    until('an empty namespace', async () => (await site.contents()).length === floorOnly.length, {
      intervalMs: 500,
    });

  const bareJobs = [];
  const checks = [];
  for (let round = 0; round < rounds; round++) {
    await shiftPhase(round);
    bareJobs.push(await timeBareJob(site, `bare-${round}`));
    await quiet();
    await shiftPhase(round);
    checks.push(await timeCheck(system.api, executor));
    await quiet();
  }

  const ofChecks = (field) => checks.map((check) => Math.round(check[field]));
  const samples = { checkMs: ofChecks('ms'), bareJobMs: bareJobs.map(Math.round) };
  const [checkMs, bareJobMs] = [median(samples.checkMs), median(samples.bareJobMs)];
  return {
    ratio: Number((checkMs / bareJobMs).toFixed(2)),
    checkMs,
    bareJobMs,
    slotReleasedMs: median(ofChecks('releasedMs')),
    apiCallsPerCheck: median(ofChecks('calls')),
    samples,
  };
}

if (lacksCluster()) process.exit(2);
const result = await measure();

if (options.json) console.log(JSON.stringify(result));
else {
  console.log(`Medians of ${rounds} rounds:
  a check, from enqueue to verdict       ${result.checkMs} ms
  a bare Job, from create to its exit    ${result.bareJobMs} ms
  ratio                                  ${result.ratio}
  a check, until its slot is released    ${result.slotReleasedMs} ms
  API calls for that, watches apart      ${result.apiCallsPerCheck}`);
}
