import { SettingError } from '@restoreproof/service-kit/environment';
import { version } from '@restoreproof/service-kit/version';
import { preventExitDeadlock } from '@restoreproof/verifier/exit-deadlock';
import { Command, CommanderError } from 'commander';
import { commandList } from './command-list.ts';
import { CommandError, exitCodes, UsageError } from './exit.ts';
import { printJsonError, printNote } from './output/print.ts';

const epilogue = `
Exit codes: 0 passed, 1 failed, 2 wrong usage or configuration, 3 no verdict.
Clients find the server by RESTOREPROOF_URL and sign in with RESTOREPROOF_TOKEN, or with "login".`;

async function createProgram(args: string[]): Promise<Command> {
  const program = new Command('restoreproof')
    .description('Proves that backups restore.')
    .version(version)
    .enablePositionalOptions()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text) => printNote(text.trimEnd().split('\n')) })
    .addHelpText('after', epilogue)
    .exitOverride();

  const called = args[0] === 'help' ? args[1] : args[0];
  for (const [heading, commands] of Object.entries(commandList)) {
    for (const [name, [summary, load]] of Object.entries(commands)) {
      const command = program.command(name).description(summary).summary(summary).helpGroup(heading);
      // A command's own options may follow its subcommands.
      command.enablePositionalOptions(false).hook('preSubcommand', refuseUnknownSubcommand);
      if (name === called) (await load()).define(command);
    }
  }
  return program;
}

/**
 * A bare `workers` lists, so commander would take `workers drian` for a list with too many arguments.
 * Where the list takes names, the word is one, and the server refuses it if no plan has it.
 */
function refuseUnknownSubcommand(command: Command, chosen: Command): void {
  const [word] = command.args;
  if (!word || word.startsWith('-') || word === chosen.name() || chosen.registeredArguments.length > 0)
    return;
  const names = command.commands.map((subcommand) => subcommand.name());
  throw new UsageError(`"${command.name()}" has no command "${word}". It has ${names.join(', ')}.`);
}

/** An unexpected error must never look like a failed backup, which is what Node's own exit code would say. */
function failureOf(error: unknown): CommandError {
  if (error instanceof CommandError) return error;
  if (error instanceof SettingError) return new UsageError(error.message);
  if (error instanceof CommanderError) return new UsageError(error.message.replace(/^error: /, ''));
  return new CommandError(String((error as Error)?.stack ?? error), exitCodes.noVerdict);
}

/** Tells of an error, and gives the exit code. It reads `--json` itself, since parsing may be what failed. */
function report(error: unknown, args: string[]): number {
  const isCommanders = error instanceof CommanderError;
  if (isCommanders && error.exitCode === 0) return exitCodes.passed;

  const failure = failureOf(error);
  if (!isCommanders) printNote(`error: ${failure.message}`.split('\n'));
  if (args.includes('--json')) printJsonError(failure);
  return failure.exitCode;
}

export async function runProgram(args: string[]): Promise<never> {
  preventExitDeadlock();
  process.on('uncaughtException', (error) => process.exit(report(error, args)));
  // A reader that has seen enough, such as `head`, changes no result.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });

  try {
    const program = await createProgram(args);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(error, args);
  }

  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((flushed) => stream.write('', flushed));
  }
  process.exit();
}
