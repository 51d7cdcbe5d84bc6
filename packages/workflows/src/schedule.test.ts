import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { newPlan, staleAfterMs, takeTick } from './records/plan.ts';
import { nextTick, scheduleProblem } from './schedule.ts';
import { planSchema } from './schemas/plan.ts';

const hour = 3_600_000;
const day = 24 * hour;
const seeded = { seed: 20_260_101, numRuns: 150 };

const planWith = (fields) =>
  planSchema.parse({ name: 'shop', source: { type: 'file', path: '/a' }, ...fields });

// Two days before each zone's clocks change, by an hour or by half of one, at night or at midnight.
const clockChanges = fc.constantFrom(
  ['Europe/Berlin', '2026-03-27'],
  ['Europe/Berlin', '2026-10-23'],
  ['America/New_York', '2026-03-06'],
  ['America/New_York', '2026-10-30'],
  ['Australia/Lord_Howe', '2026-04-03'],
  ['Australia/Lord_Howe', '2026-10-02'],
  ['America/Santiago', '2026-04-03'],
  ['America/Santiago', '2026-09-04'],
);

describe('ticks', () => {
  test('a daily schedule ticks once on every day, across a change of the clocks', async () => {
    const hours = fc.constantFrom(0, 1, 2, 3, 23);
    const property = fc.property(
      clockChanges,
      hours,
      fc.constantFrom(0, 15, 30, 59),
      ([timezone, date], atHour, atMinute) => {
        const schedule = { schedule: `${atMinute} ${atHour} * * *`, timezone };
        let tick = nextTick(schedule, Date.parse(date));
        for (let days = 0; days < 4; days += 1) {
          // A scheduler looks a moment after the tick, never exactly at it.
          const next = nextTick(schedule, tick + 400);
          expect(Math.abs(next - tick - day)).toBeLessThanOrEqual(hour);
          tick = next;
        }
      },
    );
    await fc.assert(property, seeded);
  });

  test('an hourly schedule never waits longer than an hour, across a change of the clocks', async () => {
    const property = fc.property(clockChanges, fc.nat(4 * day), ([timezone, date], later) => {
      const time = Date.parse(date) + later;
      const wait = nextTick({ schedule: '10 * * * *', timezone }, time) - time;
      expect(wait > 0 && wait <= hour).toBe(true);
    });
    await fc.assert(property, seeded);
  });

  test.each([
    ['Europe/Berlin', '2026-07-01T12:00Z', '2026-07-02T00:30Z'],
    ['Europe/Berlin', '2026-03-28T12:00Z', '2026-03-29T01:30Z'],
    ['Europe/Berlin', '2026-10-24T12:00Z', '2026-10-25T00:30Z'],
    ['Europe/Berlin', '2026-10-25T01:10Z', '2026-10-26T01:30Z'],
    ['America/St_Johns', '2026-01-10T00:00Z', '2026-01-10T06:00Z'],
    ['Asia/Kathmandu', '2026-01-10T00:00Z', '2026-01-10T20:45Z'],
  ])('half past two in %s, after %s, is %s', (timezone, after, tick) => {
    expect(nextTick({ schedule: '30 2 * * *', timezone }, Date.parse(after))).toBe(Date.parse(tick));
  });

  test('a clock that jumps back and forth takes no tick twice', async () => {
    const times = fc.array(fc.integer({ min: 0, max: 10 * hour }), { maxLength: 20 });
    const property = fc.property(times, (readings) => {
      let plan = newPlan(planWith({ schedule: '0 * * * *' }), 'default', 0);
      let latestHour = 0;
      for (const now of readings) {
        const step = takeTick(plan, now);
        expect(step.due).toBe(Math.floor(now / hour) > latestHour);
        latestHour = Math.max(latestHour, Math.floor(now / hour));
        plan = step.plan;
      }
    });
    await fc.assert(property, seeded);
  });

  test('a week of downtime makes one catch-up', () => {
    const { plan, due } = takeTick(newPlan(planWith({ schedule: '0 5 * * *' }), 'default', 0), 7 * day);

    expect(due).toBe(true);
    expect(plan.nextTickAt).toBe(7 * day + 5 * hour);
  });
});

test.each(['0 5', '61 * * * *', '0 5 30 2 *', 'daily', ''])('the schedule "%s" is refused', (schedule) => {
  expect(scheduleProblem(schedule)).toMatch(/Expected a cron expression/);
});

test.each([
  [{}, 36],
  [{ schedule: '0 * * * *' }, 36],
  [{ schedule: '0 5 * * 1-5' }, 108],
  [{ schedule: '@weekly' }, 252],
  [{ schedule: '@weekly', staleAfter: '2h' }, 2],
])('a plan with %o goes stale after %d hours', (fields, hours) => {
  expect(staleAfterMs(planWith(fields))).toBe(hours * hour);
});
