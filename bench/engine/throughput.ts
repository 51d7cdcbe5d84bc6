// Two sides take turns at the same load, so that a change in the machine's speed falls on both.
import { Redis } from 'ioredis';
import { cpuMs, inFlight, infoValue, median, rounded, timed } from './measure.ts';

export const width = 100;

/** What a rig has used since it started. Redis counts the commands inside its scripts too. */
async function usageOf({ redis: { url }, schedulers, services: { executor, reporter } }) {
  const redis = new Redis(url);
  const stat = (name) => infoValue(redis, 'stats', name);
  try {
    return {
      schedulerCpuMs: schedulers.reduce((sum, { pid }) => sum + cpuMs(pid), 0),
      executorCpuMs: cpuMs(executor.pid),
      reporterCpuMs: cpuMs(reporter.pid),
      redisCpuMs: cpuMs(await infoValue(redis, 'server', 'process_id')),
      redisCommands: await stat('total_commands_processed'),
      redisKilobytes: ((await stat('total_net_input_bytes')) + (await stat('total_net_output_bytes'))) / 1000,
    };
  } finally {
    redis.disconnect();
  }
}

const perSecond = async (count, work) => (count * 1000) / (await timed(work));

export function turnOfFloor(floor) {
  return async (count) => ({
    perSecond: await perSecond(count, () => inFlight(width, count, floor.roundTrip)),
  });
}

export function turnOfRig(rig) {
  return async (count) => {
    const before = await usageOf(rig);
    const rate = await perSecond(count, async () => {
      await inFlight(width, count, () => rig.wholeCheck('default', 'shop'));
      await rig.untilIdle();
    });
    const used = Object.entries(await usageOf(rig)).map(([name, after]) => [
      name,
      (after - before[name]) / count,
    ]);
    const cpu = used.filter(([name]) => name.endsWith('CpuMs')).reduce((sum, [, ms]) => sum + ms, 0);
    return { perSecond: rate, cpuMs: cpu, ...Object.fromEntries(used) };
  };
}

function mediansOf(turns) {
  return Object.fromEntries(
    Object.keys(turns[0]).map((name) => [name, rounded(median(turns.map((turn) => turn[name])))]),
  );
}

/** Each side's costs are for one check. */
export async function compare(measured, baseline, { rounds, checks, schedulerCount = 1 }) {
  // V8 goes on compiling for some thousands of checks in each process.
  await measured(2 * checks * schedulerCount);
  await baseline(2 * checks);

  const pairs = [];
  for (let round = 0; round < rounds; round += 1) {
    pairs.push({ baseline: await baseline(checks), measured: await measured(checks) });
  }
  const ratios = pairs.map((pair) => rounded(pair.measured.perSecond / pair.baseline.perSecond));
  return {
    ratio: median(ratios),
    ratios,
    measured: mediansOf(pairs.map((pair) => pair.measured)),
    baseline: mediansOf(pairs.map((pair) => pair.baseline)),
  };
}
