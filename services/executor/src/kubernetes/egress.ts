import { BlockList, isIPv6 } from 'node:net';
import type { V1NetworkPolicyEgressRule, V1NetworkPolicyPeer } from '@kubernetes/client-node';
import type { Grant } from './admission.ts';
import type { KubernetesSettings, Peer } from './settings.ts';

/** Where clouds hand out the node's credentials: link-local addresses, and AWS's range for the same over IPv6. */
const linkLocal = ['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32'];

const notPublic = [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '168.63.129.16/32', // Azure's host agent
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
];

const publicAddresses = [
  { ipBlock: { cidr: '0.0.0.0/0', except: notPublic } },
  { ipBlock: { cidr: '2000::/3' } },
];

function holds(outer: string, inner: string): boolean {
  const [network = '', prefix] = outer.split('/');
  const [address = ''] = inner.split('/');
  if (isIPv6(network) !== isIPv6(address)) return false;

  const family = isIPv6(network) ? 'ipv6' : 'ipv4';
  const range = new BlockList();
  range.addSubnet(network, Number(prefix), family);
  return range.check(address, family);
}

function peerOf(peer: Peer): V1NetworkPolicyPeer {
  if ('cidr' in peer) {
    return { ipBlock: { cidr: peer.cidr, except: linkLocal.filter((range) => holds(peer.cidr, range)) } };
  }
  return {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': peer.namespace } },
    podSelector: { matchLabels: peer.podLabels ?? {} },
  };
}

function addressPeer(address: string): V1NetworkPolicyPeer {
  return { ipBlock: { cidr: `${address}/${isIPv6(address) ? 128 : 32}` } };
}

export function tcp(ports: number[]) {
  return [...new Set(ports)].map((port) => ({ protocol: 'TCP', port }));
}

/** What one execution may reach. A source on a volume needs nothing, not even DNS. */
export function egressFor(
  { remote, secret }: Grant,
  settings: KubernetesSettings,
): V1NetworkPolicyEgressRule[] {
  if (!remote) return [];
  const { egress } = settings;
  const identity = remote.usesWorkloadIdentity ? settings.workloadIdentity : undefined;

  // The executor reads no Secret, and so cannot see a port that one gives.
  const sourcePorts = [...remote.ports, ...((secret && egress.ports) || [])];
  // A policy sees a packet after the Service has passed it on to its Pod's port.
  const dnsPorts = [...(egress.dns.ports ?? [53, 5353]), ...(egress.nodeLocalDns ? [53] : [])];

  const resolvers = [peerOf(egress.dns), ...(egress.nodeLocalDns ? [addressPeer(egress.nodeLocalDns)] : [])];
  const rules: V1NetworkPolicyEgressRule[] = [
    { to: resolvers, ports: tcp(dnsPorts).flatMap((port) => [{ ...port, protocol: 'UDP' }, port]) },
    ...egress.peers.map((peer) => ({ to: [peerOf(peer)], ports: tcp(peer.ports ?? sourcePorts) })),
  ];
  // A workload identity's token is exchanged over HTTPS, whatever the source speaks.
  if (egress.publicAddresses) {
    rules.push({ to: publicAddresses, ports: tcp(identity ? [...sourcePorts, 443] : sourcePorts) });
  }
  if (identity?.endpoint) {
    rules.push({ to: [addressPeer(identity.endpoint.address)], ports: tcp(identity.endpoint.ports) });
  }
  return rules;
}
