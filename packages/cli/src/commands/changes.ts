import { type ChangeView, describeFieldChange } from '@restoreproof/workflows/api';
import type { Command } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { addHistoryOptions, type HistoryOptions, listHistory } from '../client/history.ts';
import { jsonOption } from '../output/print.ts';
import { table } from '../output/table.ts';
import type { Text } from '../output/text.ts';

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  addHistoryOptions(command).action(async (options: HistoryOptions) => {
    show(await listHistory<ChangeView>(client(), 'changes', options), changeTable);
  });
}

function changeTable(changes: ChangeView[]): Text[] {
  const [heading = '', ...rows] = table(
    changes,
    {
      time: (change) => change.at,
      by: (change) => change.by,
      action: (change) => change.action,
      subject: (change) => change.subject,
    },
    'No changes yet.',
  );
  return [heading, ...changes.flatMap((change, position) => [rows[position] ?? '', ...fieldLines(change)])];
}

/** All that a new plan or token was given is left to `--json`. */
function fieldLines({ action, fields = [] }: ChangeView): Text[] {
  return action.endsWith('.update') ? fields.map((field) => `    ${describeFieldChange(field)}`) : [];
}
