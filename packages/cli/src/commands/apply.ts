import type { Command } from 'commander';
import { type ApplyOptions, addApplyOptions, sendConfiguration } from '../client/apply.ts';
import { countOf, differenceLines } from '../output/differences.ts';
import { jsonOption } from '../output/print.ts';

export function define(command: Command): void {
  addApplyOptions(command);
  const show = jsonOption(command);

  command.action(async (options: ApplyOptions) => {
    const result = await sendConfiguration(options, { dryRun: false });
    show(result, () => [
      ...differenceLines(result),
      `${countOf(result, 'create')} created, ${countOf(result, 'update')} updated, ` +
        `${countOf(result, 'remove')} removed, ${result.unchanged} unchanged.`,
    ]);
  });
}
