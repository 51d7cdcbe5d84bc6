import { type CheckListItem, type CheckView, checkStatusSchema } from '@restoreproof/workflows/api';
import { idSchema, nameSchema } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { limitOption, parsedBy } from '../options.ts';
import { checkLines, checkTable } from '../output/check.ts';
import { jsonOption } from '../output/print.ts';

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .command('list', { isDefault: true })
    .description('list checks, newest first')
    .option('--plan <name>', 'only those of one plan', parsedBy(nameSchema))
    .addOption(
      new Option('--status <status>', 'only those with one status').choices(checkStatusSchema.options),
    )
    .addOption(limitOption())
    .action(async ({ limit, ...filter }: { limit: number; plan?: string; status?: string }) => {
      show(await client().list<CheckListItem>('checks', filter, limit), checkTable);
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
}
