// The backup that `verify` or `restore` is to work on: a source with options, or a plan of a file.
import { resolve } from 'node:path';
import { fleetSourceProblem, memberSource } from '@restoreproof/workflows/fleet';
import { isRecoveryTarget, targetHelp } from '@restoreproof/workflows/recovery-target';
import type { Source, Task } from '@restoreproof/workflows/schemas';
import { sizeBytes } from '@restoreproof/workflows/units';
import type { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { filesOption, wholeNumber } from '../options.ts';
import { type SourceOptions, sourceHelp, sourceOptions, taskFrom } from './source-argument.ts';

export interface BackupOptions extends SourceOptions {
  file?: string[];
  backup?: string;
  at?: string;
  jobs?: number;
  each?: string;
}

export interface Fleet {
  source: Source;
  exclude?: string[] | undefined;
  expect?: string[] | undefined;
  maxParallel?: number | undefined;
  taskOf(member: string): Task;
}

export interface ChosenTask {
  task: Task;
  /** Where the task stands for many backups. */
  fleet?: Fleet | undefined;
  /** The plan's own, in bytes. */
  scratchLimit?: number;
}

export function backupArguments(command: Command): void {
  command
    .usage(`[options] <source>\n       restoreproof ${command.name()} [options] -f <file> [plan]`)
    .argument('[source]', `${sourceHelp}; with -f, a plan's name`)
    .allowExcessArguments()
    .addOption(filesOption());
  for (const option of sourceOptions(command)) option.conflicts('file');
  command.option('--backup <name>', 'one backup of the source, instead of the newest');
  command.option(
    '--jobs <count>',
    'how many connections load at once; 1 keeps to the order of the dump (default: the cores)',
    wholeNumber(1, 64),
  );
  command.option('--at <target>', `how far to replay the logs: ${targetHelp}`);
}

export async function chosenTask(command: Command): Promise<ChosenTask> {
  const options = command.opts<BackupOptions>();
  const [argument, ...more] = [options.each ?? [], command.args].flat();
  if (more.length > 0) {
    throw new UsageError(
      `${command.name()} takes one source. Put a glob in quotes, and it picks the newest match.`,
    );
  }
  if (options.at !== undefined && !isRecoveryTarget(options.at))
    throw new UsageError(`--at takes ${targetHelp}.`);
  if (options.file) return fromPlan(options.file, argument, command);
  if (argument === undefined) throw new UsageError(`Name a backup (${sourceHelp}), or a plan with -f.`);

  const task = withOptions(taskFrom(argument, options), options);
  return { task, fleet: options.each === undefined ? undefined : fleetOf(task) };
}

function withOptions(task: Task, { backup, at, jobs }: BackupOptions): Task {
  return {
    ...task,
    backup: backup && task.source.type === 'file' ? resolve(backup) : backup,
    recoverTo: at ?? task.recoverTo,
    jobs: jobs ?? task.jobs,
  };
}

async function fromPlan(files: string[], name: string | undefined, command: Command): Promise<ChosenTask> {
  const options = command.opts<BackupOptions>();
  const { chosenPlan } = await import('./chosen-plan.ts');
  const { plan, task, taskOfMember } = await chosenPlan(files, name);
  const { source, each, resources } = plan;
  if (each && (command.name() !== 'verify' || options.backup)) {
    throw new UsageError(
      `Plan ${plan.name} is a fleet, and this takes one backup. Name a member: ${plan.name}.MEMBER.`,
    );
  }
  return {
    task: withOptions(task, options),
    fleet: each && { ...each, source, taskOf: (member) => withOptions(taskOfMember(member), options) },
    scratchLimit: resources?.scratch === undefined ? undefined : sizeBytes(resources.scratch),
  };
}

function fleetOf(task: Task): Fleet {
  const { source, logs } = task;
  const problem = fleetSourceProblem(source);
  if (problem) throw new UsageError(`${problem}.`);
  return {
    source,
    taskOf: (member) => ({
      ...task,
      source: memberSource(source, member),
      logs: logs && (memberSource(logs, member, { isGlob: false }) as typeof logs),
    }),
  };
}
