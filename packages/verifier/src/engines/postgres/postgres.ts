import { join } from 'node:path';
import type { Engine } from '../engine.ts';
import { dumpFormat, isBackupFolder, stageFolder } from './formats.ts';
import { installedFolders } from './installations.ts';

export const postgres: Engine = {
  name: 'postgres',
  recognise: dumpFormat,
  stageFolder,
  isBackupFolder,
  scriptFormat: 'postgres-script',
  programs: () => installedFolders().map((folder) => join(folder, 'postgres')),
  restore: async (job) => (await import('./restore.ts')).restore(job),
};
