import { type CheckListItem, type CheckView, checkStatusSchema } from '@restoreproof/workflows/api';
import { idSchema } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { addReportFileOptions } from '../ci/report-files.ts';
import { serverOptions } from '../client/connect.ts';
import { addHistoryOptions, type HistoryOptions, listHistory } from '../client/history.ts';
import {
  addPatterns,
  addSelection,
  type SelectionOptions,
  selectorOf,
  selectorQuery,
  soleName,
} from '../client/selection.ts';
import { awaitVerdicts, timeoutOption, type WaitOptions } from '../client/wait.ts';
import { parsedBy } from '../options.ts';
import { checkLines, checkTable } from '../output/check.ts';
import { jsonOption } from '../output/print.ts';
import { defineHoldCommands } from './checks-hold.ts';

interface ListOptions extends SelectionOptions, HistoryOptions {
  plan?: string[];
  status?: string;
}

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  const list = addSelection(command.command('list', { isDefault: true }))
    .description('list checks, newest first')
    .option('--plan <name>', 'another way to give a name or a glob', addPatterns)
    .addOption(
      new Option('--status <status>', 'only those with one status').choices(checkStatusSchema.options),
    );
  addHistoryOptions(list).action(async (names: string[], options: ListOptions) => {
    const selector = selectorOf([...names, ...(options.plan ?? [])], options);
    // One --plan need not exist: a script may ask before its first apply.
    const plan = options.plan && soleName(selector);
    const query = { ...(plan ? { plan } : selectorQuery(selector)), status: options.status };
    show(await listHistory<CheckListItem>(client(), 'checks', options, query), checkTable);
  });

  const wait = command
    .command('wait')
    .description('wait for the verdicts of checks, and exit with the code of the worst')
    .argument('<ids...>', "the checks' ids", (id, earlier: string[] = []) => [
      ...earlier,
      parsedBy(idSchema)(id),
    ])
    .addOption(timeoutOption());
  addReportFileOptions(wait).action(async (ids: string[], options: WaitOptions) => {
    const checks = [];
    for (const id of ids) checks.push(await client().get<CheckView>(`checks/${id}`));
    const [first, ...others] = checks;
    await awaitVerdicts(client(), first && others.length === 0 ? first : checks, options, show);
  });

  command
    .command('show')
    .description("show a check's timeline and evidence")
    .argument('<id>', "the check's id", parsedBy(idSchema))
    .action(async (id: string) => show(await client().get<CheckView>(`checks/${id}`), checkLines));

  command
    .command('cancel')
    .description('cancel a check that has no verdict yet')
    .argument('<id>', "the check's id", parsedBy(idSchema))
    .action(async (id: string) => {
      const check = await client().post<CheckView>(`checks/${id}/cancel`);
      show(check, ({ waiting }) => [`Cancelled check ${id}.`, ...(waiting ? [waiting.message] : [])]);
    });

  defineHoldCommands(command, client, show);
}
