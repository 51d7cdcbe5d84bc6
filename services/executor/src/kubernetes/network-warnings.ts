// What the verifier cannot know of the network that it ran in.
import { routeOf } from '@restoreproof/workflows/catalogue';
import type { Evidence, Source } from '@restoreproof/workflows/schemas';

export function networkWarnings(
  { reason }: Pick<Evidence, 'reason'>,
  source: Source,
  policiesAreEnforced: boolean | undefined,
): string[] {
  if (policiesAreEnforced === false)
    return ['This cluster does not enforce NetworkPolicies, so the restore could reach its network.'];

  const warnings = policiesAreEnforced
    ? []
    : ['This cluster is not known to enforce NetworkPolicies. `restoreproof doctor` finds out.'];
  // To the verifier, a packet that a policy drops looks like a source that is down.
  if (reason?.code === 'source_unreachable' && !('path' in routeOf(source))) {
    warnings.push(
      "The check's NetworkPolicy may be the cause. A private address needs the worker's kubernetes.egress.peers, " +
        'and a port that only the Secret gives, as in BORG_RSH or AWS_ENDPOINT_URL, needs kubernetes.egress.ports.',
    );
  }
  return warnings;
}
