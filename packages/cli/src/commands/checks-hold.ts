// The subcommands of `checks` for one that is held.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { type CheckView, isVerdict } from '@restoreproof/workflows/api';
import { holdEndings, kubectlArguments } from '@restoreproof/workflows/hold';
import { type Entrance, entranceSchema, idSchema } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import type { Client } from '../client/client.ts';
import { UsageError } from '../exit.ts';
import { parsedBy } from '../options.ts';
import { fullTime } from '../output/phrases.ts';
import { printNote, type Show } from '../output/print.ts';

export function defineHoldCommands(command: Command, client: () => Client, show: Show): void {
  command
    .command('shell')
    .description("open the engine's client on a held check, with your own access to its worker")
    .argument('<id>', "the check's id", parsedBy(idSchema))
    .option('--exec <command>', 'run this with `sh -c` there instead, and exit with its code')
    .option('--context <name>', "the kubeconfig context of the worker's cluster (default: the current one)")
    .action(async (id: string, { exec, context }: { exec?: string; context?: string }) => {
      const check = await client().get<CheckView>(`checks/${id}`);
      const execution = check.executions.at(-1);
      if (!execution?.hold || !check.heldUntil) throw new UsageError(whyNotHeld(check));

      printNote([`Worker ${execution.worker} holds this check until ${fullTime(check.heldUntil)}.`]);
      const entrance = entranceSchema.parse(execution.hold.entrance);
      const program = exec === undefined ? [] : ['sh', '-c', exec];
      process.exitCode = await (entrance.runtime === 'local'
        ? enterFolder(entrance, execution.id, program)
        : enterPod(entrance, context, program));
    });

  command
    .command('release')
    .description("end a check's hold early, and remove its restored data")
    .argument('<id>', "the check's id", parsedBy(idSchema))
    .action(async (id: string) => {
      const check = await client().post<CheckView>(`checks/${id}/release`);
      show(check, ({ waiting }) => [`Released check ${id}.`, ...(waiting ? [waiting.message] : [])]);
    });
}

function whyNotHeld({ id, plan, status, executions, definition }: CheckView): string {
  if (!isVerdict(status)) return `Check ${id} is still ${status}. A check is held after its verdict.`;

  const again = `"restoreproof run ${plan} --keep 1h" holds a new one.`;
  const { ending, until } = executions.at(-1)?.hold ?? {};
  if (ending && until)
    return `The hold of check ${id} ended at ${fullTime(until)}: ${holdEndings[ending]}. ${again}`;

  const wasAsked = definition.keep && (definition.keep.when !== 'failed' || status === 'failed');
  if (!wasAsked) return `Check ${id} was not kept. ${again}`;
  return `Check ${id} was not kept: it left no database running, or its worker's maxKeep is 0.`;
}

async function enterFolder(
  { host, folder }: Entrance & { runtime: 'local' },
  executionId: string,
  program: string[],
): Promise<number> {
  const { enterHold } = await import('@restoreproof/verifier/held');
  const outcome = basename(folder) === executionId ? await enterHold(folder, program) : 'absent';
  if (outcome === 'denied') throw new UsageError(`Run this as the executor's user, who owns ${folder}.`);
  if (outcome !== 'absent') return outcome;
  throw new UsageError(
    host === hostname()
      ? `The restored data is no longer in ${folder}.`
      : `The restored data is on the machine ${host}, and no row passes through the scheduler. Run this command there.`,
  );
}

async function enterPod(
  entrance: Entrance & { runtime: 'kubernetes' },
  context: string | undefined,
  program: string[],
): Promise<number> {
  const flags = ['--stdin', `--tty=${Boolean(process.stdin.isTTY && process.stdout.isTTY)}`];
  if (context) flags.push('--context', context);

  const kubectl = spawn('kubectl', [...kubectlArguments(entrance, flags), ...program], { stdio: 'inherit' });
  const [code] = await once(kubectl, 'exit').catch((error: Error) => {
    throw new UsageError(
      `A check in Kubernetes is entered with kubectl, which could not be started: ${error.message}`,
    );
  });
  return code ?? 143;
}
