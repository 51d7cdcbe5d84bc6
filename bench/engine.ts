// Whole checks through the real services, beside bare BullMQ on the same Redis. docs/performance.md has the method.
import { setTimeout } from 'node:timers/promises';
import { until } from '../test/support/wait.ts';
import { openFloor } from './engine/floor.ts';
import { inFlight, median, meterCpu, printResult, rounded, timed } from './engine/measure.ts';
import { startRig } from './engine/rig.ts';

const width = 100;
const rounds = 5;
const perRound = 2000;

const rig = await startRig({ workers: ['default/idle'], capacity: width });
const floor = await openFloor(rig.redis.url);
const check = () => rig.wholeCheck('default', 'shop');

async function checksPerSecond() {
  const tookMs = await timed(async () => {
    await inFlight(width, perRound, check);
    await rig.untilIdle();
  });
  return (perRound * 1000) / tookMs;
}

async function throughput() {
  const floorPerSecond = async () =>
    (perRound * 1000) / (await timed(() => inFlight(width, perRound, floor.roundTrip)));
  await floorPerSecond();
  await checksPerSecond();

  const cpuMsPer = meterCpu(rig.services);
  const pairs = [];
  for (let round = 0; round < rounds; round += 1) {
    pairs.push({ floor: await floorPerSecond(), ours: await checksPerSecond() });
  }
  return {
    ratio: rounded(median(pairs.map(({ floor, ours }) => ours / floor))),
    checksPerSecond: rounded(median(pairs.map(({ ours }) => ours))),
    floorPerSecond: rounded(median(pairs.map(({ floor }) => floor))),
    cpuMsPerCheck: cpuMsPer(rounds * perRound),
  };
}

/** Until the scheduler has heard of the start, which is one hop more than the start itself. */
async function idleLatency() {
  const [ours, sixHops] = [[], []];
  for (let round = 0; round < 100; round += 1) {
    await setTimeout(20);
    sixHops.push(await timed(floor.roundTrip));
    await setTimeout(20);
    const sentAt = Date.now();
    const { startedAt } = await rig.request('GET', `default/checks/${await check()}`);
    ours.push(Date.parse(startedAt) - sentAt);
  }
  return {
    ratio: rounded(median(ours) / median(sixHops)),
    enqueueToStartMs: median(ours),
    floorSixHopsMs: rounded(median(sixHops)),
  };
}

/** From kill -9 in the middle of a burst, until all of the burst and one new check have been reported. */
async function secondsToResume(service) {
  const ids = [];
  await inFlight(width, 500, async () => ids.push(await rig.enqueue('default', 'shop')));

  const tookMs = await timed(async () => {
    await service.kill();
    service.start();
    await until('a new check', check);
    for (const id of ids) await rig.untilReported(id);
    await rig.untilIdle();
  });
  return rounded(tookMs / 1000);
}

try {
  await rig.apply('default', [{ name: 'shop' }]);
  await rig.untilIdle();

  const result = { ...(await throughput()), idle: await idleLatency(), secondsToResume: {} };
  for (const [name, service] of Object.entries(rig.services)) {
    result.secondsToResume[name] = await secondsToResume(service);
  }
  printResult(result);
} finally {
  await floor.close();
  await rig.stop();
}
