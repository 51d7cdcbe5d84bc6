// What the command and the console say of a hold.
import type { Entrance, HoldEnding } from './schemas/hold.ts';

export const holdEndings: Record<HoldEnding, string> = {
  expired: 'its time was up',
  released: 'someone released it',
  gave_way: 'it gave way to a check that had waited too long for a slot',
  lost: 'its workload ended first, or its worker was removed',
};

/** The arguments of the `kubectl` that enters a held Pod. `flags` are those of `kubectl exec`. */
export function kubectlArguments(entrance: Entrance & { runtime: 'kubernetes' }, flags: string[]): string[] {
  const { namespace, pod, container, command } = entrance;
  return ['exec', ...flags, '--namespace', namespace, pod, '--container', container, '--', ...command];
}
