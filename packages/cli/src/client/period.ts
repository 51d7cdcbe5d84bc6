import { reportTimeSchema } from '@restoreproof/workflows/api';
import { nameSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { parsedBy } from '../options.ts';

export type PeriodOptions = { from?: string; to?: string; plan?: string };

/** What a report or an audit bundle covers. */
export function addPeriodOptions(command: Command): Command {
  return command
    .option(
      '--from <date>',
      'a date in UTC, or a time (default: 30 days before the end)',
      parsedBy(reportTimeSchema),
    )
    .option('--to <date>', 'the last day, or a time (default: now)', parsedBy(reportTimeSchema))
    .option('--plan <name>', 'only one plan', parsedBy(nameSchema));
}
