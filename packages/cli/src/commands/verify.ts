import type { Evidence } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { exitCodeOfEvidence } from '../exit.ts';
import { evidenceLines } from '../output/evidence.ts';
import { jsonOption, printNote } from '../output/print.ts';
import { type BackupOptions, backupArguments, chosenTask } from '../verification/chosen-task.ts';
import {
  filesOfCommands,
  type LookOptions,
  lookInside,
  lookOptions,
  noteNothingToLookAt,
  taskToLookAt,
} from '../verification/look-inside.ts';
import { type RunOptions, runOptions, showsErrors, verifyHere } from '../verification/verify-here.ts';

interface Options extends BackupOptions, RunOptions, LookOptions {
  durable?: boolean;
}

export function define(command: Command): void {
  backupArguments(command);
  command.option('--durable', 'restore with syncs on, so that the time is that of a real recovery');
  lookOptions(command);
  runOptions(command);
  const show = jsonOption(command);

  command.action(async (_, options: Options) => {
    const chosen = await chosenTask(command);
    const task = taskToLookAt({ ...chosen.task, durable: options.durable ?? chosen.task.durable }, options);
    const scratchLimit = options.scratchLimit ?? chosen.scratchLimit;

    let isShown = false;
    function showVerdict(evidence: Evidence) {
      isShown = true;
      show(evidence, evidenceLines);
      process.exitCode = exitCodeOfEvidence(evidence);
      if (evidence.reason?.code === 'restore_failed' && !options.json && !showsErrors(options)) {
        printNote(["--show-errors prints the engine's own words, which may quote rows."]);
      }
    }

    const evidence = await verifyHere(
      task,
      { ...options, scratchLimit },
      {
        commandFiles: filesOfCommands(task),
        whileHeld(held) {
          showVerdict(held.evidence);
          return lookInside(held, task, options);
        },
      },
    );
    if (isShown) return;
    showVerdict(evidence);
    noteNothingToLookAt(evidence, options);
  });
}
