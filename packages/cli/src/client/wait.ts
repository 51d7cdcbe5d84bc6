// Waiting for verdicts, as `run --wait` and `checks wait` do.
import { type CheckView, isVerdict } from '@restoreproof/workflows/api';
import { durationSchema } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { Option } from 'commander';
import { caseOfCheck } from '../ci/cases.ts';
import { type ReportFileOptions, writeReportFiles } from '../ci/report-files.ts';
import { exitCodeOfAll, UsageError } from '../exit.ts';
import { parsedBy } from '../options.ts';
import { activityOf, outcomeLines, outcomesLines } from '../output/check.ts';
import { printNote, type Show } from '../output/print.ts';
import { LiveLine } from '../output/progress.ts';
import type { Client } from './client.ts';
import { patiently } from './patience.ts';

const longestOutageMs = 300_000;

export interface WaitOptions extends ReportFileOptions {
  timeout?: string;
}

export function timeoutOption(): Option {
  return new Option('--timeout <duration>', 'wait this long at most; the checks go on').argParser(
    parsedBy(durationSchema),
  );
}

/** Waits for one check or a list of them, shows how they ended, and sets the exit code. */
export async function awaitVerdicts(
  client: Client,
  started: CheckView | CheckView[],
  options: WaitOptions,
  show: Show,
): Promise<void> {
  const until = Date.now() + (options.timeout ? durationMs(options.timeout) : Infinity);
  const all = [started].flat();
  const checks: CheckView[] = [];
  for (const check of all) {
    const lead = all.length > 1 ? `${checks.length + 1} of ${all.length}, ${check.plan}: ` : '';
    checks.push(await follow(client, check, until, lead));
  }

  const misnamed = checks.find(({ reason }) => reason?.code === 'backup_not_found')?.reason;
  if (misnamed) throw new UsageError(`${misnamed.message}\n${misnamed.remedy}`);

  if (Array.isArray(started)) show(checks, outcomesLines);
  else for (const check of checks) show(check, outcomeLines);

  const unfinished = checks.filter(({ status }) => !isVerdict(status));
  if (unfinished.length > 0) {
    const rest = unfinished.length === 1 ? 'The check goes on.' : `${unfinished.length} checks go on.`;
    printNote([`No verdict within ${options.timeout}. ${rest}`]);
  }
  process.exitCode = exitCodeOfAll(checks.map(({ status }) => status));
  await writeReportFiles(options, client.project, checks.map(caseOfCheck));
}

/** Gives the check once it has its verdict, or as it is when the time is up. */
export async function follow(
  client: Client,
  started: CheckView,
  until: number,
  lead: string,
): Promise<CheckView> {
  using line = new LiveLine();
  let check = started;
  let lastObstacle: string | undefined;

  while (!isVerdict(check.status)) {
    // Even a log, which gets no live line, should say why nothing happens for hours.
    const { code, message } = check.waiting ?? {};
    const isObstacle =
      code === 'no_matching_worker' || code === 'workers_unavailable' || code === 'worker_offline';
    if (isObstacle && message && message !== lastObstacle) {
      line.clear();
      printNote([lead + message]);
      lastObstacle = message;
    }
    line.show(lead + activityOf(check));

    // A check gets one last look after the time is up, which may have gone on waiting for another.
    const isLate = Date.now() >= until;
    const latest = await patiently(
      Math.min(longestOutageMs, until - Date.now()),
      () => client.get<CheckView>(`checks/${started.id}`, { wait: isLate ? undefined : '1s' }),
      (error) => line.show(`Trying again. ${error.message}`),
    );
    check = { ...check, ...latest };
    if (isLate) break;
  }
  return check;
}
