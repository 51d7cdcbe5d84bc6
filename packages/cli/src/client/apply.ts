// What `apply` and `diff` share: they send the same request, one of them as a dry run.
import type { ApplyAnswer } from '@restoreproof/workflows/api';
import { nameSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { readConfiguration } from '../configuration/configuration.ts';
import { filesOption, parsedBy } from '../options.ts';
import { printWarnings } from '../output/print.ts';
import { clientFor, projectOption } from './connect.ts';

export interface ApplyOptions {
  file: string[];
  project?: string;
  owner?: string;
  prune?: boolean;
  adopt?: boolean;
}

export function addApplyOptions(command: Command): void {
  command
    .addOption(filesOption().makeOptionMandatory())
    .addOption(projectOption())
    .option('--prune', "remove the owner's plans and channels that the files do not list")
    .option(
      '--owner <name>',
      'who manages these; what others own is left alone (default: "default")',
      parsedBy(nameSchema),
    )
    .option('--adopt', 'take over listed plans and channels that have another owner');
}

export async function sendConfiguration(
  options: ApplyOptions,
  { dryRun }: { dryRun: boolean },
): Promise<ApplyAnswer> {
  const { file, owner, prune, adopt } = options;
  const { project, plans, channels } = await readConfiguration(file, options.project);
  const request = { plans, channels, owner, prune, adopt, dryRun };
  const answer = await clientFor(project).post<ApplyAnswer>('apply', request);
  printWarnings(answer.warnings);
  return answer;
}
