import { hasCriteria, type Silence, scopeOf } from '@restoreproof/workflows/api';
import { durationSchema, idSchema, nameSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { z } from 'zod';
import { serverOptions } from '../client/connect.ts';
import {
  addPatterns,
  addSelection,
  type SelectionOptions,
  selectorOf,
  soleName,
} from '../client/selection.ts';
import { UsageError } from '../exit.ts';
import { parsedBy } from '../options.ts';
import { fullTime } from '../output/phrases.ts';
import { jsonOption } from '../output/print.ts';
import { table } from '../output/table.ts';
import type { Text } from '../output/text.ts';

interface AddOptions extends SelectionOptions {
  for?: string;
  until?: string;
  all?: true;
  plan?: string[];
  worker?: string;
  channel?: string;
  comment?: string;
}

const timeSchema = z.iso.datetime({
  offset: true,
  error: 'Expected a time with its zone, such as 2026-03-31T08:00:00Z',
});

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .command('list', { isDefault: true })
    .description('list the silences that have not ended')
    .action(async () => show(await client().list<Silence>('silences'), silenceTable));

  addSelection(command.command('add'))
    .description('hold back alarms and reminders; a problem that outlasts the silence is told then')
    .option('--for <duration>', 'how long, such as 2h', parsedBy(durationSchema))
    .option('--until <time>', 'when it ends', parsedBy(timeSchema))
    .option('--plan <name>', 'another way to give a name or a glob', addPatterns)
    .option('--worker <name>', 'only the alarms that this worker causes', parsedBy(nameSchema))
    .option('--channel <name>', 'only on this channel', parsedBy(nameSchema))
    .option('--all', 'every alarm of the project')
    .option('--comment <text>', 'why')
    .action(async (names: string[], options: AddOptions) => {
      const { for: duration, until: endsAt, all, worker, channel, comment } = options;
      const selector = selectorOf([...names, ...(options.plan ?? [])], options);
      if (!duration === !endsAt)
        throw new UsageError('Say when the silence ends, with either --for or --until.');
      if (!all === !(hasCriteria(selector) || worker || channel)) {
        throw new UsageError(
          'Say what to silence: either --all, or any of --plan, --label, --health, --worker and --channel.',
        );
      }

      const plan = soleName(selector);
      const plans = !plan && hasCriteria(selector) ? selector : undefined;
      const request = { plan, plans, worker, channel, comment, duration, endsAt };
      const silence = await client().post<Silence>('silences', request);
      show(silence, ({ id }) => [
        `Silence ${id} covers ${scopeOf(silence)} until ${fullTime(silence.endsAt)}.`,
      ]);
    });

  command
    .command('end')
    .description('end a silence now')
    .argument('<id>', "the silence's id", parsedBy(idSchema))
    .action(async (id: string) => {
      await client().delete(`silences/${id}`);
      show({ ended: id }, () => [`Ended silence ${id}.`]);
    });
}

function silenceTable(silences: Silence[]): Text[] {
  return table(
    silences,
    {
      id: (silence) => silence.id,
      covers: scopeOf,
      ends: (silence) => fullTime(silence.endsAt),
      by: (silence) => silence.by,
      comment: (silence) => silence.comment,
    },
    'No silences.',
  );
}
