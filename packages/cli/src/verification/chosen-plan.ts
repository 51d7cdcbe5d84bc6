// The plan of a file that `verify` or `restore` is to work on. Loaded only with -f, since it needs the schemas.
import { memberPlans } from '@restoreproof/workflows/records';
import { type Plan, type Task, taskOf } from '@restoreproof/workflows/schemas';
import { readConfiguration } from '../configuration/configuration.ts';
import { UsageError } from '../exit.ts';
import { printNote } from '../output/print.ts';

export interface ChosenPlan {
  plan: Plan;
  task: Task;
  /** For a fleet. */
  taskOfMember(member: string): Task;
}

export async function chosenPlan(files: string[], name: string | undefined): Promise<ChosenPlan> {
  const plan = await planIn(files, name);
  if (plan.source.secret)
    printNote([`Credentials come from the environment here, not from the secret ${plan.source.secret}.`]);

  const planOfMember = memberPlans(plan);
  return { plan, task: taskOf({ plan }), taskOfMember: (member) => taskOf({ plan: planOfMember(member) }) };
}

async function planIn(files: string[], name: string | undefined): Promise<Plan> {
  const { plans } = await readConfiguration(files);
  const plan =
    name === undefined && plans.length === 1 ? plans[0] : plans.find((candidate) => candidate.name === name);
  if (plan) return plan;

  const fleet = plans.find((candidate) => candidate.each && name?.startsWith(`${candidate.name}.`));
  if (fleet && name) return memberPlans(fleet)(name.slice(fleet.name.length + 1));

  if (plans.length === 0) throw new UsageError(`There is no plan in ${files.join(', ')}.`);
  const choices = `Name one of: ${plans.map((candidate) => candidate.name).join(', ')}.`;
  throw new UsageError(
    name === undefined ? `There are several plans. ${choices}` : `There is no plan ${name}. ${choices}`,
  );
}
