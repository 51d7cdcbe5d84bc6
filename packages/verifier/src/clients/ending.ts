import { constants } from 'node:os';
import type { Ending } from './exchange.ts';

/** A shell passes on the death of its child as 128 plus the signal's number. */
const fatalSignals = [
  ...['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGILL', 'SIGABRT'],
  ...['SIGBUS', 'SIGFPE', 'SIGKILL', 'SIGSEGV', 'SIGTERM'],
] as NodeJS.Signals[];

/** Tells a program's own answer from what befell it, also where a shell or `env` stood in between. */
export function endingOf(exitCode: number | null, signal: NodeJS.Signals | null): Ending {
  if (exitCode === null) return { unknown: `it was killed by ${signal}` };
  if (exitCode === 127) return { unknown: 'a program or a library that it needs is missing (exit code 127)' };
  if (exitCode === 126) return { unknown: 'a program that it needs cannot be run (exit code 126)' };

  const passedOn = fatalSignals.find((name) => exitCode === 128 + constants.signals[name]);
  return passedOn ? { unknown: `it was killed by ${passedOn} (exit code ${exitCode})` } : { exitCode };
}
