import { healthSchema, type PlanView } from '@restoreproof/workflows/api';
import { nameSchema } from '@restoreproof/workflows/schemas';
import { type Command, Option } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { parsedBy } from '../options.ts';
import { planLines, planTable } from '../output/plan.ts';
import { jsonOption } from '../output/print.ts';

const actions: Record<string, { summary: string; done(plan: PlanView): string }> = {
  pause: {
    summary: "stop a plan's schedule",
    done: ({ name }) => `Paused plan ${name}. It still goes stale, and "restoreproof run" still works.`,
  },
  resume: { summary: "start a plan's schedule again", done: ({ name }) => `Resumed plan ${name}.` },
  rebaseline: {
    summary: "accept the latest restore's totals as the baseline for shrinkage",
    done: ({ name, baseline }) =>
      baseline
        ? `Plan ${name} now measures shrinkage against its latest restore. Run it again for a new verdict.`
        : `Plan ${name} has no restore to measure against yet. Its first pass sets the baseline.`,
  },
};

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);
  const onePlan = (verb: string, summary: string) =>
    command.command(verb).description(summary).argument('<name>', "the plan's name", parsedBy(nameSchema));

  command
    .command('list', { isDefault: true })
    .description('list plans, problems first')
    .addOption(new Option('--health <health>', 'only those with one health').choices(healthSchema.options))
    .option('--search <text>', 'only those with this in their name')
    .action(async (filter: { health?: string; search?: string }) => {
      show(await client().list<PlanView>('plans', filter), planTable);
    });

  onePlan('show', "show a plan's health and definition").action(async (name: string) => {
    show(await client().get<PlanView>(`plans/${name}`), planLines);
  });

  for (const [verb, { summary, done }] of Object.entries(actions)) {
    onePlan(verb, summary).action(async (name: string) => {
      show(await client().post<PlanView>(`plans/${name}/${verb}`), (plan) => [done(plan)]);
    });
  }

  onePlan('remove', 'remove a plan, and keep its checks').action(async (name: string) => {
    await client().delete(`plans/${name}`);
    show({ removed: name }, () => [`Removed plan ${name}. An apply that lists it will create it again.`]);
  });
}
