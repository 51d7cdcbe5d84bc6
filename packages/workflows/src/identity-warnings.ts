import type { Identity } from './schemas/identity.ts';

const onlyLocal =
  "This identity reaches Redis only from the scheduler's own machine. For a worker elsewhere, set " +
  'RESTOREPROOF_WORKER_REDIS_PUBLIC_URL on the scheduler and rotate the identity.';

/** What to tell whoever is handed a worker's identity. */
export function identityWarnings({ redisUrl }: Identity): string[] {
  const isLocal = /unix:|@(localhost|127\.[\d.]+|\[::1\])([:/]|$)/.test(redisUrl);
  return isLocal ? [onlyLocal] : [];
}
