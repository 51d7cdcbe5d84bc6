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

/** The longest gap among the coming ticks, so that a weekday schedule is allowed its weekend. */
export function longestPeriod({ schedule, timezone }: Schedule, time: number): number {
  if (!schedule) return 0;
  const day = 86_400_000;
  let longest = 0;
  let tick = nextTick({ schedule, timezone }, time) ?? time;
  const horizon = tick + 8 * day;
  for (let gaps = 0; gaps < 3 || tick < horizon; gaps += 1) {
    const next = nextTick({ schedule, timezone }, tick) ?? tick;
    longest = Math.max(longest, next - tick);
    tick = next;
  }
  return longest;
}
