import { join } from 'node:path';
import type { Engine } from '../engine.ts';
import { dumpFormat, isBackupFolder, recogniseFolder, unpack } from './formats.ts';
import { installedFolders } from './installations.ts';

export const postgres: Engine = {
  name: 'postgres',
  recognise: dumpFormat,
  recogniseFolder,
  isBackupFolder,
  folderMarks: ['toc.dat', 'backup_label'],
  unpack,
  scriptFormat: 'postgres-script',
  seekableFormats: ['postgres-plain', 'postgres-dumpall', 'postgres-script'],
  findPrograms: () => installedFolders().map((folder) => join(folder, 'postgres')),
  initialise: async (...args) => (await import('./recover.ts')).initialise(...args),
  loader: async () => (await import('./into/loader.ts')).loader,
  recover: async (job) => (await import('./recover.ts')).recover(job),
};
