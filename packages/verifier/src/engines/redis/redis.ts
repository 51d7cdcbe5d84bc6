import type { Engine } from '../engine.ts';
import { readHeader } from './header.ts';
import type { Product } from './recover.ts';

function engineFor(product: Product): Engine {
  return {
    name: product.name,
    recognise: (head) => (readHeader(head)?.product === product.name ? 'rdb' : undefined),
    recover: async (job) => (await import('./recover.ts')).recover(product, job),
  };
}

export const redis = engineFor({ name: 'redis', title: 'Redis' });
export const valkey = engineFor({ name: 'valkey', title: 'Valkey' });
