import { startsWith } from '../../bytes.ts';
import type { Engine } from '../engine.ts';
import { archiveMagic, isDatabaseFolder, isDumpFolder } from './formats.ts';

export const mongodb: Engine = {
  name: 'mongodb',
  recognise: (head) => (startsWith(head, archiveMagic) ? 'mongodb-archive' : undefined),
  recogniseFolder: async (folder) => (isDumpFolder(folder) ? 'mongodb-folder' : undefined),
  isBackupFolder: isDatabaseFolder,
  recover: async (job) => (await import('./recover.ts')).recover(job),
};
