// dist/restore.cjs SCRATCH [--error-text]: the restore of a local check, which takes its task from RESTOREPROOF_TASK.

import { restoreBackup } from '../check/restore-backup.ts';
import { exitOnSigterm } from '../programs/children.ts';
import { errorTextPrefix, evidenceLines, holdLine, print, progressLine } from '../report-lines.ts';

const task = JSON.parse(String(process.env.RESTOREPROOF_TASK));
const scratch = String(process.argv[2]);

exitOnSigterm();
// The parent holds the other end of stdin, which closes however the parent dies.
process.stdin.resume().once('end', () => process.kill(process.pid, 'SIGTERM'));

let wasHeld = false;

restoreBackup(task, scratch, {
  onProgress: (progress) => print(progressLine(progress)),
  onErrorText: process.argv.includes('--error-text')
    ? (lines) => print(lines.map((line) => `${errorTextPrefix}${line}\n`).join(''))
    : undefined,
  async onHold(evidence, until) {
    await print(evidenceLines(evidence) + holdLine({ until }));
    wasHeld = true;
    return true;
  },
})
  .then((evidence) => wasHeld || print(evidenceLines(evidence)))
  // Work that a timeout abandoned may still hold the event loop.
  .then(() => process.exit());
