// Which backups are the same one, made again and again.
import { quoteGlob } from '@restoreproof/workflows/fleet';

const date = String.raw`(?:19|20)\d\d[-_./]?(?:0[1-9]|1[0-2])[-_./]?(?:0[1-9]|[12]\d|3[01])`;
const dayFirstDate = String.raw`[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d`;
const timeOfDay = String.raw`(?:[-_.T ]?[0-2]\d(?:[-_.:h]?[0-5]\d){0,2}(?:\.\d{3,9})?(?:Z|m|\+\d{4})?)?`;
/** As GitLab puts after the date. */
const version = String.raw`_\d+\.\d+\.\d+`;
const monthOrWeek = String.raw`(?:19|20)\d\d[-_/](?:0[1-9]|1[0-2]|W[0-5]\d)`;
const secondsSince1970 = String.raw`1\d{9}(?:\d{3})?`;
const weekday = '(?:mon|tue|wed|thu|fri|sat|sun)|(?:mon|tues|wednes|thurs|fri|satur|sun)day';

/** A bare counter is no stamp: to take `tenant-1` and `tenant-2` for one series would leave one of them unchecked. */
const stamps = new RegExp(
  String.raw`(?<!\d)(?:(?:${date}|${dayFirstDate})(?:${version}|${timeOfDay})|${monthOrWeek}|${secondsSince1970})(?!\d)` +
    `|(?<![a-z])(?:${weekday})(?![a-z])`,
  'gi',
);

/**
 * The glob for a path and all others that differ from it only in their times. A `strict` one takes a date only where a
 * digit stands, so that `shop-*` does not take `shop-eu-2026-03-01`.
 */
export function seriesGlob(path: string, { strict = false } = {}): string {
  const found = path.match(stamps) ?? [];
  const wildcard = (level: string) => (strict && /^\d/.test(level) ? '[0-9]*' : '*');
  const quoted = (text: string) => text.split('/').map(quoteGlob).join('/');
  return path
    .split(stamps)
    .map((text, at) => quoted(text) + (found[at]?.split('/').map(wildcard).join('/') ?? ''))
    .join('')
    .replace(/(?<!\[)\*{2,}/g, '*');
}
