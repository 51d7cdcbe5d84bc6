import { z } from 'zod';
import { durationMs, millisecondsIn, sizePattern } from '../units.ts';

const durationHelp = 'Expected a duration with a unit, such as 90s, 15m, 36h or 7d';
export const longestDurationMs = 3660 * millisecondsIn.d;

export const durationSchema = z
  .string({ error: durationHelp })
  .max(40, { error: durationHelp, abort: true })
  .regex(/^(\d+(\.\d+)? ?(ms|s|m|h|d|w) ?)+$/, { error: durationHelp, abort: true })
  .refine((duration) => durationMs(duration) > 0, 'Expected a duration longer than zero')
  .refine(
    (duration) => durationMs(duration) <= longestDurationMs,
    'Expected a duration of ten years at most',
  );

const sizeHelp = 'Expected a number of bytes or a size such as 500MB or 10Gi';

export const sizeSchema = z.union([z.int().nonnegative(), z.string().regex(sizePattern, sizeHelp)], {
  error: sizeHelp,
});

const percentageHelp = 'Expected a percentage from 0% to 100%, such as 10%';

export const percentageSchema = z
  .string({ error: percentageHelp })
  .regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, percentageHelp);

/** Times are ISO 8601 text wherever users see them, and milliseconds since 1970 in stored state. */
export const timestampSchema = z.iso.datetime({ offset: true });

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}

export const timeZoneSchema = z
  .string()
  .refine(isTimeZone, 'Expected an IANA time zone, such as Europe/Berlin');
