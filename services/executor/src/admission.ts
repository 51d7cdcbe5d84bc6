// What both runtimes use to hold a plan to the worker's own configuration.
import { StartRefused } from './runtime.ts';

export function refuse(message: string, remedy: string): never {
  throw new StartRefused({ code: 'plan_refused', message, remedy });
}

export function liesUnder(location: string, root: string): boolean {
  const prefix = root.endsWith('/') ? root : `${root}/`;
  if (!`${location}/`.startsWith(prefix)) return false;
  // A glob or a URL can spell ".." in many ways, and each begins a segment with one of these.
  return !/\/(?:[.[{\\]|[@+?!]\(|%2e)/i.test(location.slice(prefix.length - 1));
}
