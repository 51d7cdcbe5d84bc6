import { z } from 'zod';
import { durationSchema, timestampSchema } from '../schemas/quantities.ts';
import { durationMs } from '../units.ts';

/** How far back a list goes. */
export const sinceSchema = z
  .string()
  .refine(
    (text) => z.union([durationSchema, z.iso.date(), timestampSchema]).safeParse(text).success,
    'Expected a duration such as 24h, a day such as 2026-03-01, or a time with its zone',
  )
  .describe('A duration before now (`24h`), a day in UTC (`2026-03-01`), or a time with its zone.');

/** Reads what `sinceSchema` accepted. */
export function sinceTime(since: string, now: number): number {
  return Math.max(0, since.includes('-') ? Date.parse(since) : now - durationMs(since));
}
