// Free of zod, which the console must not load.
import type { Silence } from './silence.ts';

const namesShown = 5;

/** Takes null for an alarm that is about no plan. */
export function coversPlan({ plan, plans }: Silence, name: string | null): boolean {
  return plan === null || (name !== null && (plans ?? [plan]).includes(name));
}

/** `plan orders and channel oncall`. */
export function scopeOf({ plan, plans, worker, channel }: Silence): string {
  const parts = [
    plans ? `plans ${shortList(plans)}` : plan && `plan ${plan}`,
    worker && `worker ${worker}`,
    channel && `channel ${channel}`,
  ];
  return parts.filter(Boolean).join(' and ') || 'everything';
}

export function shortList(names: string[]): string {
  const hidden = names.length - namesShown;
  return names.slice(0, namesShown).join(', ') + (hidden > 0 ? ` (and ${hidden} more)` : '');
}
