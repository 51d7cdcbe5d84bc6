import { findPrograms } from '../../programs/find.ts';
import type { Engine } from '../engine.ts';
import { type Flavour, flavours } from './flavours.ts';
import { readHeader } from './header.ts';

function engineFor(flavour: Flavour): Engine {
  return {
    name: flavour.name,
    family: 'mysql',
    recognise: (head) => (readHeader(head).flavour === flavour.name ? `${flavour.name}-dump` : undefined),
    scriptFormat: `${flavour.name}-script`,
    programs: () => [...flavour.servers, ...flavour.clients].flatMap((name) => findPrograms(name)),
    restore: async (job) => (await import('./restore.ts')).restore(flavour, job),
  };
}

export const mysql = engineFor(flavours.mysql);
export const mariadb = engineFor(flavours.mariadb);
