import { type CheckView, isVerdict } from '@restoreproof/workflows/api';
import { durationSchema, nameSchema } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { type Command, Option } from 'commander';
import { z } from 'zod';
import type { Client } from '../client/client.ts';
import { serverOptions } from '../client/connect.ts';
import { patiently } from '../client/patience.ts';
import { exitCodeOf, exitCodes } from '../exit.ts';
import { parsedBy } from '../options.ts';
import { activityOf, outcomeLines } from '../output/check.ts';
import { jsonOption, printNote } from '../output/print.ts';
import { LiveLine } from '../output/progress.ts';

const longestOutageMs = 300_000;

const keySchema = z.string().regex(/^[!-~]{1,255}$/, 'Expected up to 255 ASCII characters, with no spaces');

interface Options {
  wait?: boolean;
  timeout?: string;
  backup?: string;
  idempotencyKey?: string;
}

export function define(command: Command): void {
  const connect = serverOptions(command);
  const show = jsonOption(command);

  command
    .argument('<plan>', "the plan's name", parsedBy(nameSchema))
    .option('--wait', 'wait for the verdict, and exit with its code')
    .addOption(
      new Option('--timeout <duration>', 'wait this long at most; the check goes on')
        .argParser(parsedBy(durationSchema))
        .implies({ wait: true }),
    )
    .option('--backup <name>', "one backup of the plan's source, instead of the newest")
    .option(
      '--idempotency-key <key>',
      'a repeat with the same key starts no second check',
      parsedBy(keySchema),
    )
    .action(async (plan: string, { wait, timeout, backup, idempotencyKey }: Options) => {
      const client = connect();
      const started = await client.request<CheckView>('POST', 'checks', {
        body: { plan, backup },
        headers: idempotencyKey ? { 'idempotency-key': idempotencyKey } : {},
      });
      const announcement = `Check ${started.id} of plan ${plan} is ${started.status}.`;
      if (!wait) return show(started, ({ waiting }) => [announcement, ...(waiting ? [waiting.message] : [])]);

      printNote([announcement]);
      const check = await follow(client, started, Date.now() + (timeout ? durationMs(timeout) : Infinity));
      show(check, outcomeLines);
      if (!isVerdict(check.status)) printNote([`No verdict within ${timeout}. The check goes on.`]);
      process.exitCode = isVerdict(check.status) ? exitCodeOf(check.status) : exitCodes.noVerdict;
    });
}

async function follow(client: Client, started: CheckView, until: number): Promise<CheckView> {
  using line = new LiveLine();
  let check = started;
  let lastObstacle: string | undefined;

  while (!isVerdict(check.status) && Date.now() < until) {
    // Even a log, which gets no live line, should say why nothing happens for hours.
    const { code, message } = check.waiting ?? {};
    const isObstacle =
      code === 'no_matching_worker' || code === 'workers_unavailable' || code === 'worker_offline';
    if (isObstacle && message && message !== lastObstacle) {
      line.clear();
      printNote([message]);
      lastObstacle = message;
    }
    line.show(activityOf(check));

    check = await patiently(
      Math.min(longestOutageMs, until - Date.now()),
      () => client.get<CheckView>(`checks/${started.id}`, { wait: '1s' }),
      (error) => line.show(`Trying again. ${error.message}`),
    );
  }
  return check;
}
