// dist/restore.cjs SCRATCH: the restore of a local check, which takes its task from RESTOREPROOF_TASK.

import { restoreBackup } from '../check/restore-backup.ts';
import { exitOnSigterm } from '../programs/children.ts';
import { evidenceLines, print, progressLine } from '../report-lines.ts';

const task = JSON.parse(String(process.env.RESTOREPROOF_TASK));
const scratch = String(process.argv[2]);

exitOnSigterm();
// The parent holds the other end of stdin, which closes however the parent dies.
process.stdin.resume().once('end', () => process.kill(process.pid, 'SIGTERM'));

restoreBackup(task, scratch, (progress) => print(progressLine(progress)))
  .then((evidence) => print(evidenceLines(evidence)))
  // Work that a timeout abandoned may still hold the event loop.
  .then(() => process.exit());
