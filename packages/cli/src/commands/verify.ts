import { resolve } from 'node:path';
import type { Evidence, Plan, Task } from '@restoreproof/workflows/schemas';
import { sizeBytes } from '@restoreproof/workflows/units';
import type { Command } from 'commander';
import { exitCodeOf, UsageError } from '../exit.ts';
import { filesOption } from '../options.ts';
import { evidenceLines } from '../output/evidence.ts';
import { jsonOption, printNote } from '../output/print.ts';
import {
  filesOfCommands,
  type LookOptions,
  lookInside,
  lookOptions,
  noteNothingToLookAt,
  taskToLookAt,
} from '../verification/look-inside.ts';
import { type SourceOptions, sourceHelp, sourceOptions, taskFrom } from '../verification/source-argument.ts';
import { type RunOptions, runOptions, showsErrors, verifyHere } from '../verification/verify-here.ts';

interface Options extends SourceOptions, RunOptions, LookOptions {
  backup?: string;
}

export function define(command: Command): void {
  command
    .usage('[options] <source>\n       restoreproof verify [options] -f <file> [plan]')
    .argument('[source]', `${sourceHelp}; with -f, a plan's name`)
    .addOption(filesOption());
  for (const option of sourceOptions(command)) option.conflicts('file');
  command.option('--backup <name>', 'one backup of the source, instead of the newest');
  lookOptions(command);
  runOptions(command);
  const show = jsonOption(command);

  command.allowExcessArguments().action(async (argument: string | undefined, options: Options) => {
    if (command.args.length > 1) {
      throw new UsageError('verify takes one source. Put a glob in quotes, and it picks the newest match.');
    }
    const plan = options.file && (await planIn(options.file, argument));
    if (!plan && argument === undefined)
      throw new UsageError(`Name a backup (${sourceHelp}), or a plan with -f.`);

    const task = taskToLookAt(plan ? taskOf(plan) : taskFrom(argument ?? '', options), options);
    const planLimit = plan?.resources?.scratch;
    const scratchLimit = options.scratchLimit ?? (planLimit === undefined ? undefined : sizeBytes(planLimit));
    const backup = options.backup && task.source.type === 'file' ? resolve(options.backup) : options.backup;

    let isShown = false;
    function showVerdict(evidence: Evidence) {
      isShown = true;
      show(evidence, evidenceLines);
      process.exitCode = exitCodeOf(evidence.verdict);
      if (evidence.reason?.code === 'restore_failed' && !options.json && !showsErrors(options)) {
        printNote(["--show-errors prints the engine's own words, which may quote rows."]);
      }
    }

    const evidence = await verifyHere(
      { ...task, backup },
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

async function planIn(files: string[], name: string | undefined): Promise<Plan> {
  const { readConfiguration } = await import('../configuration/configuration.ts');
  const { plans } = await readConfiguration(files);
  const plan =
    name === undefined && plans.length === 1 ? plans[0] : plans.find((candidate) => candidate.name === name);
  if (plan) return plan;

  if (plans.length === 0) throw new UsageError(`There is no plan in ${files.join(', ')}.`);
  const choices = `Name one of: ${plans.map((candidate) => candidate.name).join(', ')}.`;
  throw new UsageError(
    name === undefined ? `There are several plans. ${choices}` : `There is no plan ${name}. ${choices}`,
  );
}

function taskOf({ source, engine, engineVersion, timeout, allowEmpty, assert }: Plan): Task {
  if (source.secret)
    printNote([`Credentials come from the environment here, not from the secret ${source.secret}.`]);
  return { source, engine, engineVersion, timeout, allowEmpty, assert };
}
