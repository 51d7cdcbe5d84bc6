import { startsWith } from '../../bytes.ts';
import { findPrograms } from '../../programs/find.ts';
import type { Engine } from '../engine.ts';

export const sqlite: Engine = {
  name: 'sqlite',
  recognise(head) {
    if (startsWith(head, 'SQLite format 3\0')) return 'sqlite';
    const start = head.toString('latin1', 0, 400);
    return /^(\xef\xbb\xbf)?(\/\* WARNING: .*\r?\n)?PRAGMA foreign_keys=OFF;/.test(start)
      ? 'sqlite-dump'
      : undefined;
  },
  scriptFormat: 'sqlite-script',
  logEndings: { sqlite: ['-wal', '-journal'] },
  findPrograms: () => findPrograms('sqlite3').slice(0, 1),
  recover: async (job) => (await import('./recover.ts')).recover(job),
};
