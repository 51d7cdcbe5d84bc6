import { SettingError } from '@restoreproof/service-kit/environment';
import { version } from '@restoreproof/service-kit/version';
import { Command, CommanderError } from 'commander';
import { commandList } from './command-list.ts';
import { CommandError, exitCodes, UsageError } from './exit.ts';
import { printNote } from './output/print.ts';

const epilogue = `
Exit codes: 0 passed, 1 failed, 2 wrong usage or configuration, 3 no verdict.
Clients find the server by RESTOREPROOF_URL and sign in with RESTOREPROOF_TOKEN.`;

async function createProgram(args: string[]): Promise<Command> {
  const program = new Command('restoreproof')
    .description('Proves that backups restore.')
    .version(version)
    .enablePositionalOptions()
    .configureHelp({ showGlobalOptions: true })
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

/** A bare `workers` lists, so commander would take `workers drian` for a list with too many arguments. */
function refuseUnknownSubcommand(command: Command, chosen: Command): void {
  const [word] = command.args;
  if (!word || word.startsWith('-') || word === chosen.name()) return;
  const names = command.commands.map((subcommand) => subcommand.name());
  throw new UsageError(`"${command.name()}" has no command "${word}". It has ${names.join(', ')}.`);
}

/** An unexpected error must never look like a failed backup, which is what Node's own exit code would say. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.passed : exitCodes.usage;

  const expected = error instanceof CommandError || error instanceof SettingError;
  const message = expected ? error.message : String((error as Error)?.stack ?? error);
  printNote(`error: ${message}`.split('\n'));
  if (error instanceof CommandError) return error.exitCode;
  return expected ? exitCodes.usage : exitCodes.noVerdict;
}

export async function runProgram(args: string[]): Promise<never> {
  process.on('uncaughtException', (error) => process.exit(report(error)));
  // A reader that has seen enough, such as `head`, changes no result.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });

  try {
    const program = await createProgram(args);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(error);
  }

  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((flushed) => stream.write('', flushed));
  }
  process.exit();
}
