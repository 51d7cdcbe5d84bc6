import { findPrograms } from '../../programs/find.ts';
import type { Engine } from '../engine.ts';
import { readHeader } from './header.ts';
import type { Product } from './restore.ts';

function engineFor(product: Product): Engine {
  return {
    name: product.name,
    family: 'redis',
    recognise: (head) => (readHeader(head)?.product === product.name ? 'rdb' : undefined),
    programs: () => ['server', 'cli'].flatMap((part) => findPrograms(`${product.name}-${part}`)),
    restore: async (job) => (await import('./restore.ts')).restore(product, job),
  };
}

export const redis = engineFor({ name: 'redis', title: 'Redis' });
export const valkey = engineFor({ name: 'valkey', title: 'Valkey' });
