// `verify --shell` and `--exec`, and the plan's commands on the user's own machine.
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Held, LocalOptions } from '@restoreproof/verifier/local';
import { commandsOf, filesRunBy, needsDirectory } from '@restoreproof/workflows/commands';
import type { Assertion, Evidence, Task } from '@restoreproof/workflows/schemas';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { printNote } from '../output/print.ts';

export interface LookOptions {
  shell?: boolean;
  exec?: string;
  json?: boolean;
  file?: string[];
}

function commandLine(text: string): string {
  // `sh -c ""` exits with 0, so a variable that was not set would pass any backup.
  if (text.trim() === '') throw new InvalidArgumentError('Expected a command, and this one is empty.');
  return text;
}

export function lookOptions(command: Command): void {
  command
    .addOption(new Option('--shell', "open the engine's own client on the restored data").conflicts('exec'))
    .option(
      '--exec <command>',
      'run this with `sh -c` against the restored data; it must exit with 0',
      commandLine,
    );
}

/** Here a command runs in no image, so it finds its files beside the plan's. */
function withDirectory(assertion: Assertion, [file]: string[] = []): Assertion {
  const { command } = assertion;
  if (!command || command.directory || !file || !needsDirectory(command.run.map(String))) return assertion;
  return { command: { ...command, directory: resolve(statSync(file).isDirectory() ? file : dirname(file)) } };
}

/** The task with what these options add. A plan's own `keep` is for workers. */
export function taskToLookAt(task: Task, { shell, exec, file }: LookOptions): Task {
  const assert = task.assert.map((assertion) => withDirectory(assertion, file));
  if (exec) assert.push({ command: { name: '--exec', run: ['sh', '-c', exec], directory: process.cwd() } });
  // The hold ends with this process, and long before its time.
  return { ...task, assert, keep: shell || exec ? { for: '3650d' } : undefined };
}

export function filesOfCommands({ assert }: Task): NonNullable<LocalOptions['commandFiles']> {
  const shown = commandsOf(assert).flatMap(({ run, directory }) => {
    const [program, flag, script = ''] = run;
    const words = program === 'sh' && flag === '-c' ? script.trim().split(/\s+/) : run;
    return [
      ...(directory ? [directory] : []),
      ...filesRunBy(words).map((file) => resolve(directory ?? '/', file)),
    ];
  });
  return { shown, hidden: [] };
}

function execHasRun({ assertions }: Evidence): boolean {
  return assertions.some(({ name }) => name === 'command --exec');
}

/** What is left to do once the verdict is shown. Neither changes the exit code. */
export async function lookInside({ evidence, shell }: Held, task: Task, options: LookOptions): Promise<void> {
  if (options.shell) {
    printNote(['', 'This is the restored copy. It is removed when you leave.']);
    await shell({ toStderr: options.json });
  } else if (options.exec && !execHasRun(evidence) && evidence.reason?.code !== 'timeout') {
    printNote([
      '',
      'The check ended before its assertions, so the command runs on what had been restored by then.',
    ]);
    await shell({
      command: ['sh', '-c', options.exec],
      files: filesOfCommands(task),
      directory: process.cwd(),
      timeout: task.timeout,
      toStderr: true,
    });
  }
}

export function noteNothingToLookAt(evidence: Evidence, { shell, exec }: LookOptions): void {
  if (shell || (exec && !execHasRun(evidence)))
    printNote(['', 'No database is running, so there is nothing to look at.']);
}
