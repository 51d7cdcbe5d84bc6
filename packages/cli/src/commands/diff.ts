import type { Command } from 'commander';
import { type ApplyOptions, addApplyOptions, sendConfiguration } from '../client/apply.ts';
import { exitCodes } from '../exit.ts';
import { countOf, differenceLines } from '../output/differences.ts';
import { jsonOption } from '../output/print.ts';

export function define(command: Command): void {
  addApplyOptions(command);
  const show = jsonOption(command);
  command.addHelpText('after', '\nExits with 0 when apply would change nothing, and with 1 when it would.');

  command.action(async (options: ApplyOptions) => {
    const result = await sendConfiguration(options, { dryRun: true });
    const hasDrift = result.differences.some(({ action }) => action !== 'unlisted');
    const summary = hasDrift
      ? `${countOf(result, 'create')} to create, ${countOf(result, 'update')} to update, ${countOf(result, 'remove')} to remove`
      : 'Nothing to change';

    show(result, () => [...differenceLines(result), `${summary}, ${result.unchanged} unchanged.`]);
    if (hasDrift) process.exitCode = exitCodes.failed;
  });
}
