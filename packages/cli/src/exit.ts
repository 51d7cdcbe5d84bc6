import type { CheckStatus, Verdict } from '@restoreproof/workflows/api';
import type { Evidence } from '@restoreproof/workflows/schemas';

export const exitCodes = { passed: 0, failed: 1, usage: 2, noVerdict: 3 } as const;

export function exitCodeOf(verdict: Verdict): number {
  return verdict === 'passed' || verdict === 'failed' ? exitCodes[verdict] : exitCodes.noVerdict;
}

/** For a check that ran here, where these reasons are mistakes in the command or its file. */
export function exitCodeOfEvidence({ verdict, reason }: Evidence): number {
  const isMistake = reason?.code === 'target_out_of_range' || reason?.code === 'source_ambiguous';
  return isMistake ? exitCodes.usage : exitCodeOf(verdict);
}

/** A backup that is known to be bad outweighs one that nothing is known about. */
export function exitCodeOfAll(statuses: CheckStatus[]): number {
  if (statuses.includes('failed')) return exitCodes.failed;
  return statuses.every((status) => status === 'passed') ? exitCodes.passed : exitCodes.noVerdict;
}

/** Ends a command with a message that names the cause and the remedy, and no stack trace. */
export class CommandError extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode: number) {
    super(message);
    this.exitCode = exitCode;
  }

  /** What `--json` prints. */
  toJSON(): object {
    const { message, exitCode } = this;
    return { code: exitCode === exitCodes.usage ? 'usage' : 'error', message, exitCode };
  }
}

/** Wrong usage or configuration. */
export class UsageError extends CommandError {
  constructor(message: string) {
    super(message, exitCodes.usage);
  }
}
