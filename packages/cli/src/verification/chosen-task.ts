// The backup that `verify` or `restore` is to work on: a source with options, or a plan of a file.

import { resolve } from 'node:path';
import { fleetSourceProblem, memberSource } from '@restoreproof/workflows/fleet';
import { isRecoveryTarget, targetHelp } from '@restoreproof/workflows/recovery-target';
import type { Plan, Source, Task } from '@restoreproof/workflows/schemas';
import { sizeBytes } from '@restoreproof/workflows/units';
import type { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { filesOption, wholeNumber } from '../options.ts';
import { printNote } from '../output/print.ts';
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
  const plan = options.file && (await planIn(options.file, argument));
  if (!plan && argument === undefined)
    throw new UsageError(`Name a backup (${sourceHelp}), or a plan with -f.`);

  if (plan?.source.secret)
    printNote([`Credentials come from the environment here, not from the secret ${plan.source.secret}.`]);
  const task = plan ? taskOf(plan) : taskFrom(argument ?? '', options);
  const backup = options.backup && task.source.type === 'file' ? resolve(options.backup) : options.backup;
  const scratch = plan?.resources?.scratch;
  const chosen = {
    ...task,
    backup,
    recoverTo: options.at ?? task.recoverTo,
    jobs: options.jobs ?? task.jobs,
  };
  if (plan?.each && (command.name() !== 'verify' || backup)) {
    throw new UsageError(
      `Plan ${plan.name} is a fleet, and this takes one backup. Name a member: ${plan.name}.MEMBER.`,
    );
  }
  const fleet = plan?.each ? await fleetOfPlan(plan, options) : undefined;
  return {
    task: chosen,
    fleet: options.each === undefined ? fleet : fleetOf(chosen),
    scratchLimit: scratch === undefined ? undefined : sizeBytes(scratch),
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

async function fleetOfPlan(plan: Plan, { at, jobs }: BackupOptions): Promise<Fleet> {
  const { memberPlans } = await import('@restoreproof/workflows/records');
  const planOf = memberPlans(plan);
  const { exclude, expect, maxParallel } = plan.each ?? {};
  return {
    source: plan.source,
    exclude,
    expect,
    maxParallel,
    taskOf(member) {
      const task = taskOf(planOf(member));
      return { ...task, recoverTo: at ?? task.recoverTo, jobs: jobs ?? task.jobs };
    },
  };
}

async function planIn(files: string[], name: string | undefined): Promise<Plan> {
  const { readConfiguration } = await import('../configuration/configuration.ts');
  const { plans } = await readConfiguration(files);
  const plan =
    name === undefined && plans.length === 1 ? plans[0] : plans.find((candidate) => candidate.name === name);
  if (plan) return plan;

  const fleet = plans.find((candidate) => candidate.each && name?.startsWith(`${candidate.name}.`));
  if (fleet && name) {
    const { memberPlans } = await import('@restoreproof/workflows/records');
    return memberPlans(fleet)(name.slice(fleet.name.length + 1));
  }

  if (plans.length === 0) throw new UsageError(`There is no plan in ${files.join(', ')}.`);
  const choices = `Name one of: ${plans.map((candidate) => candidate.name).join(', ')}.`;
  throw new UsageError(
    name === undefined ? `There are several plans. ${choices}` : `There is no plan ${name}. ${choices}`,
  );
}

function taskOf(plan: Plan): Task {
  const {
    source,
    logs,
    recoverTo,
    atomicSnapshot,
    engine,
    engineVersion,
    timeout,
    durable,
    jobs,
    allowEmpty,
    assert,
  } = plan;
  return {
    source,
    logs,
    recoverTo,
    atomicSnapshot,
    engine,
    engineVersion,
    timeout,
    durable,
    jobs,
    allowEmpty,
    assert,
  };
}
