import { startsWith } from '../../bytes.ts';
import { findPrograms } from '../../programs/find.ts';
import type { Engine } from '../engine.ts';

/** A snapshot is a bbolt database, whose first page has this mark. */
const boltMagic = '\xed\xda\x0c\xed';

export const etcd: Engine = {
  name: 'etcd',
  recognise: (head) => (startsWith(head, boltMagic, 16) ? 'etcd-snapshot' : undefined),
  programs: () => ['etcd', 'etcdctl', 'etcdutl'].flatMap((name) => findPrograms(name)),
  restore: async (job) => (await import('./restore.ts')).restore(job),
};
