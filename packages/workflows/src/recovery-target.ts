// What `recoverTo` and --at take. Free of zod, so that a small `verify` starts quickly.

const namedTargets = ['latest', 'backup', 'random'];

export const targetHelp = 'latest, backup, random, or a time with its zone, such as 2026-03-01T04:30:00Z';

/** As ISO 8601 writes it, and as the databases print it. */
const timePattern =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:Z|UTC|GMT|([+-]\d\d)(?::?(\d\d))?)$/i;

/** In UTC and to the microsecond, as commits are dated. Undefined for anything but a real time with its zone. */
export function exactTime(text: string): string | undefined {
  const [, day, minute, second = '00', fraction = '', hours = '+00', minutes = '00'] =
    timePattern.exec(text) ?? [];
  const time = Date.parse(`${day}T${minute}:${second}${hours}:${minutes}`);
  // Date takes February 30 for a day in March.
  if (Number.isNaN(time) || !new Date(`${day}T00:00Z`).toISOString().startsWith(String(day)))
    return undefined;
  return `${new Date(time).toISOString().slice(0, -5)}.${fraction.padEnd(6, '0').slice(0, 6)}Z`;
}

export function isRecoveryTarget(text: string): boolean {
  return namedTargets.includes(text) || exactTime(text) !== undefined;
}
