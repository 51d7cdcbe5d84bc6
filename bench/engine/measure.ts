import { readFileSync } from 'node:fs';

export function percentile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * fraction), values.length - 1)];
}

export const median = (values) => percentile(values, 0.5);
export const rounded = (value) => Number(value.toPrecision(3));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function inFlight(width, count, work) {
  let left = count;
  async function lane() {
    while (left > 0) {
      left -= 1;
      await work();
    }
  }
  await Promise.all(Array.from({ length: width }, lane));
}

/** User and system time, which Linux counts in hundredths of a second. */
export function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** Starts now. The function that it returns gives each named process's CPU time since then, for one of `count` checks. */
export function meterCpu(processes) {
  const meters = Object.entries(processes).map(([name, { pid }]) => ({ name, pid, before: cpuMs(pid) }));
  return (count) =>
    Object.fromEntries(meters.map(({ name, pid, before }) => [name, rounded((cpuMs(pid) - before) / count)]));
}

export async function infoValue(redis, section, name) {
  return Number(new RegExp(`${name}:([\\d.]+)`).exec(await redis.info(section))[1]);
}

export function peakMegabytes(pid) {
  return (Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6;
}

export function printResult(result) {
  if (process.argv.includes('--json')) console.log(JSON.stringify(result, null, 2));
  else console.dir(result, { depth: null });
}
