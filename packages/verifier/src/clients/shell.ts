// Puts a person in front of a restored instance that is held.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { environmentFor } from './environment.ts';
import { Exchange } from './exchange.ts';

const holdOver = 'The hold has ended, and the restored data is gone.';

/** The exit code where there was no program to take one from. */
const notEntered = 3;

interface Options {
  /** To run in place of the engine's client. */
  command: string[];
  directory?: string | undefined;
  /** Whether to begin with the engine's errors and the commands' output. */
  withNotes: boolean;
  /** In a sandbox, which has no controlling terminal: a byte comes here for each Ctrl-C. */
  interrupts?: Readable;
}

/** Resolves with the program's exit code. */
export async function openShell(scratch: string, options: Options): Promise<number> {
  const { command, directory, withNotes, interrupts } = options;
  const exchange = new Exchange(scratch);
  if (!exchange.has('endpoint')) return refuse(holdOver);
  const endpoint = await exchange.read('endpoint');
  if (withNotes) await showNotes(exchange);

  const [program = '', ...args] = command.length > 0 ? command : (endpoint.client ?? ['sh']);
  const child = spawn(program, args, {
    cwd: endpoint.cwd ?? directory,
    // A pager needs a controlling terminal, which a sandbox lacks.
    env: { TERM: 'xterm', ...(await environmentFor(endpoint, scratch)), PAGER: 'cat' },
    stdio: 'inherit',
  });
  // Ctrl-C cancels a query. Where there is a controlling terminal, the client gets it from there.
  process.on('SIGINT', () => {});
  process.on('exit', () => child.kill('SIGKILL'));
  interrupts?.on('data', () => child.kill('SIGINT'));

  // A client would outlive its server, and one of SQLite would go on reading the file that it has open.
  let hasEnded = false;
  setInterval(() => {
    hasEnded = !exchange.has('endpoint');
    if (hasEnded) child.kill('SIGKILL');
  }, 250).unref();

  try {
    const [code, signal] = await once(child, 'exit');
    if (hasEnded) return refuse(`\n${holdOver}`);
    return code ?? 128 + constants.signals[signal as NodeJS.Signals];
  } catch (error) {
    return refuse(`${program} could not be started where the data is: ${(error as Error).message}`);
  }
}

function refuse(message: string): number {
  console.error(message);
  return notEntered;
}

async function showNotes(exchange: Exchange): Promise<void> {
  const names = await readdir(exchange.folder);
  for (const name of names.filter((name) => /^(errors|output-\d+)$/.test(name))) {
    const lines = await exchange.read(name as 'errors' | `output-${number}`);
    console.error(`${lines.join('\n')}\n`);
  }
}
