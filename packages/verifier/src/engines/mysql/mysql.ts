import type { Engine } from '../engine.ts';
import { type Flavour, flavours } from './flavours.ts';
import { readOrigin } from './header.ts';

function engineFor(flavour: Flavour): Engine {
  return {
    name: flavour.name,
    recognise: (head) => (readOrigin(head)?.flavour === flavour.name ? `${flavour.name}-dump` : undefined),
    scriptFormat: `${flavour.name}-script`,
    loader: async () => (await import('./into/loader.ts')).loader,
    recover: async (job) => (await import('./recover.ts')).recover(flavour, job),
  };
}

export const mysql = engineFor(flavours.mysql);
export const mariadb = engineFor(flavours.mariadb);
