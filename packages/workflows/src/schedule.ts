import { CronExpressionParser } from 'cron-parser';

export interface Schedule {
  schedule?: string | undefined;
  timezone?: string | undefined;
}

function ticksAfter(schedule: string, timezone: string | undefined, time: number) {
  // The seed keeps `H` fields, which are otherwise random, the same in every scheduler.
  return CronExpressionParser.parse(schedule, {
    tz: timezone ?? 'UTC',
    currentDate: time,
    hashSeed: schedule,
  });
}

/** Why a cron expression cannot be used, or undefined when it can. */
export function scheduleProblem(schedule: string): string | undefined {
  const help = 'Expected a cron expression such as "0 5 * * *"';
  // The parser would fill in missing fields, and turn "0 5" into a check every minute.
  if (!schedule.startsWith('@') && schedule.trim().split(/\s+/).length < 5)
    return `${help}, with five fields`;
  try {
    ticksAfter(schedule, 'UTC', 0).next();
    return undefined;
  } catch (error) {
    return `${help}: ${(error as Error).message}`;
  }
}

/** The first tick after `time`. Missed ticks therefore collapse into one catch-up. */
export function nextTick({ schedule, timezone }: Schedule, time: number): number | null {
  return schedule ? ticksAfter(schedule, timezone, time).next().getTime() : null;
}

const day = 86_400_000;

// Thousands of plans share a handful of day patterns, and walking one takes milliseconds.
const longestGaps = new Map<string, number>();

function longestGap(dayPattern: string): number {
  const ticks = ticksAfter(`0 0 ${dayPattern}`, 'UTC', 0);
  let tick = ticks.next().getTime();
  const horizon = tick + 370 * day;
  let longest = day;
  while (tick < horizon) {
    const next = ticks.next().getTime();
    longest = Math.max(longest, next - tick);
    tick = next;
  }
  return longest;
}

/** The longest time between two days with a tick, so that a weekday schedule is allowed its weekend. */
export function longestPeriod(schedule: string): number {
  const dayPattern = ticksAfter(schedule, 'UTC', 0).stringify().split(' ').slice(-3).join(' ');
  const period = longestGaps.get(dayPattern) ?? longestGap(dayPattern);
  longestGaps.set(dayPattern, period);
  return period;
}
