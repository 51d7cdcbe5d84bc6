// The same work at two sizes, ten times apart. docs/performance.md has the method.
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Redis } from 'ioredis';
import { until } from '../test/support/wait.ts';
import { storeHistory } from './engine/history.ts';
import {
  cpuMs,
  inFlight,
  infoValue,
  median,
  meterCpu,
  peakMegabytes,
  percentile,
  printResult,
  rounded,
  timed,
} from './engine/measure.ts';
import { startRig } from './engine/rig.ts';

// With more slots, checks that do no work share messages, and more so among few workers. Real checks seldom do.
const { values: options } = parseArgs({
  options: { json: { type: 'boolean' }, row: { type: 'string' }, slots: { type: 'string', default: '1' } },
});

/** Long enough to hold every duty that repeats. */
const idleMs = 60_000;
/** V8 is still compiling the routes for about this many. */
const warmUpReads = 3000;

const names = (prefix, count) => Array.from({ length: count }, (_, position) => `${prefix}${position}`);
const anyOf = (items) => items[Math.floor(Math.random() * items.length)];

/** What Redis holds for each check so far. The delivery log's records are counted apart. */
async function storedBytes(redis, checkCount) {
  const bytes = { redisBytesPerCheck: 0, redisBytesPerDelivery: 0 };
  for (const key of await redis.keys('rp:*:{default}:*')) {
    const isOfDeliveries = /^rp:reporter:.*:(deliveries|history)/.test(key);
    const used = await redis.call('MEMORY', 'USAGE', key, 'SAMPLES', '0');
    bytes[isOfDeliveries ? 'redisBytesPerDelivery' : 'redisBytesPerCheck'] += Math.round(used / checkCount);
  }
  return bytes;
}

/** Every plan is due in the same second. Meanwhile, another project runs one check after another. */
async function burst(rig, redis, plans, checkCount = plans.length) {
  const due = new Date(Date.now() + 3000 + 2 * plans.length);
  const schedule = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
  await rig.apply(
    'default',
    plans.map((plan) => ({ ...plan, schedule })),
  );
  if (Date.now() > due - 1000) throw new Error('Applying the plans took until after they were due.');
  await setTimeout(due - 1000 - Date.now());

  const processes = { ...rig.services, redis: { pid: await infoValue(redis, 'server', 'process_id') } };
  const cpuMsPer = meterCpu(processes);
  const reportedBefore = rig.reported.size;

  const neighbourMs = [];
  while (rig.reported.size - reportedBefore - neighbourMs.length < checkCount) {
    await setTimeout(250);
    neighbourMs.push(await timed(() => rig.wholeCheck('neighbour', 'shop')));
  }
  await rig.untilIdle();

  const costs = cpuMsPer(checkCount + neighbourMs.length);
  return {
    burstSeconds: rounded((Date.now() - due) / 1000),
    cpuMsPerCheck: rounded(Object.values(costs).reduce((sum, cost) => sum + cost, 0)),
    cpuMsPerCheckIn: costs,
    neighbourCheckMs: { median: rounded(median(neighbourMs)), longest: rounded(Math.max(...neighbourMs)) },
  };
}

async function readTimes(rig, plans, checkIds) {
  const paths = [
    () => `checks/${anyOf(checkIds)}`,
    () => 'checks?limit=20',
    () => `checks?limit=20&plan=${anyOf(plans)}`,
    () => 'checks?limit=20&status=passed',
    () => 'plans?limit=20',
    () => `plans/${anyOf(plans)}`,
    () => 'workers?limit=20',
  ];
  const times = [];
  await inFlight(1, warmUpReads + 20_000, async () =>
    times.push(await timed(() => rig.request('GET', `default/${anyOf(paths)()}`))),
  );
  const warm = times.slice(warmUpReads);
  return { readMedianMs: rounded(median(warm)), readP99Ms: rounded(percentile(warm, 0.99)) };
}

/** The discovery's cost counts toward the members' checks. In the first round, so does making the members. */
async function fleetRounds(rig, redis, members) {
  const fleet = { name: 'tenants', source: { type: 'file', path: `/${members}/{each}.dump` }, each: {} };
  const firstRound = await burst(rig, redis, [fleet], members + 1);
  const laterRound = await burst(rig, redis, [fleet], members + 1);

  const readMs = async (path) => {
    const times = [];
    await inFlight(1, 50, async () => times.push(await timed(() => rig.request('GET', `default/${path}`))));
    return rounded(median(times));
  };
  return {
    firstRound,
    laterRound,
    overviewMs: await readMs('plans?members=false'),
    memberSearchMs: await readMs('plans?fleet=tenants&search=99'),
  };
}

async function idlePercent({ pid }) {
  await setTimeout(10_000);
  const before = cpuMs(pid);
  await setTimeout(idleMs);
  return rounded((100 * (cpuMs(pid) - before)) / idleMs);
}

/** Gives `work` a server that is warm and has a history. */
async function measure(size, work) {
  const workers = [...names('default/worker-', size.workers), 'neighbour/worker'];
  const plans = names('plan-', size.plans);
  const rig = await startRig({ workers, capacity: Number(options.slots), appendfsync: 'everysec' });
  const redis = new Redis(rig.redis.url);

  try {
    for (const project of ['default', 'neighbour']) await rig.apply(project, [{ name: 'shop' }]);
    await rig.untilIdle();
    await until('the neighbour', () => rig.wholeCheck('neighbour', 'shop'));

    // Real checks, so that the reporter's records count too. They also warm the services up.
    await inFlight(50, 4000, () => rig.wholeCheck('default', 'shop'));
    await rig.untilIdle();
    const bytes = await storedBytes(redis, 4000);

    const checkId = await rig.wholeCheck('default', 'shop');
    await rig.untilIdle();
    const checkIds = await storeHistory(rig.redis.url, { checkId, count: size.storedChecks, plans });
    return {
      ...size,
      ...(await work({ rig, redis, plans, checkIds })),
      ...bytes,
      schedulerPeakMegabytes: rounded(peakMegabytes(rig.services.scheduler.pid)),
    };
  } finally {
    redis.disconnect();
    await rig.stop();
  }
}

const burstOfPlans = ({ rig, redis, plans }) =>
  burst(
    rig,
    redis,
    plans.map((name) => ({ name })),
  );

async function everything(server) {
  const { rig, plans, checkIds } = server;
  return {
    ...(await burstOfPlans(server)),
    schedulerIdlePercent: await idlePercent(rig.services.scheduler),
    ...(await readTimes(rig, plans, checkIds)),
  };
}

const fullSize = { plans: 10_000, workers: 200, storedChecks: 100_000 };
const onlyFleet = options.row === 'fleet';

const tenth = onlyFleet
  ? undefined
  : await measure({ plans: 1000, workers: 20, storedChecks: 10_000 }, everything);
const full = await measure(fullSize, onlyFleet ? burstOfPlans : everything);
const fleet = await measure(fullSize, ({ rig, redis }) => fleetRounds(rig, redis, fullSize.plans));

printResult({
  ...(tenth && {
    costRatio: rounded(full.cpuMsPerCheck / tenth.cpuMsPerCheck),
    readRatio: rounded(full.readP99Ms / tenth.readP99Ms),
  }),
  fleetCostRatio: rounded(
    Math.max(fleet.firstRound.cpuMsPerCheck, fleet.laterRound.cpuMsPerCheck) / full.cpuMsPerCheck,
  ),
  full,
  tenth,
  fleet,
});
