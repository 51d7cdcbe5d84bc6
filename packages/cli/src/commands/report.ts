import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import {
  awaitsFirstCheck,
  derivedNote,
  type Figures,
  type FleetCoverage,
  fleetColumns,
  type PlanReport,
  provenPercent,
  type Report,
  type ReportFormat,
  reportFormatSchema,
} from '@restoreproof/workflows/api';
import { formatDuration } from '@restoreproof/workflows/units';
import { formatTime } from '@restoreproof/workflows/wording';
import { type Command, Option } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { addPeriodOptions, type PeriodOptions } from '../client/period.ts';
import { UsageError } from '../exit.ts';
import { fileError } from '../file-error.ts';
import { print, printJson, printNote } from '../output/print.ts';
import { table } from '../output/table.ts';
import { type Text, toned } from '../output/text.ts';

interface Options extends PeriodOptions {
  format?: ReportFormat;
  output?: string;
  json?: true;
}

export function define(command: Command): void {
  const client = serverOptions(command);

  addPeriodOptions(command)
    .option('-o, --output <file>', 'write it to this .html, .csv or .json file')
    .addOption(
      new Option('--format <format>', 'print or write it in this format').choices(reportFormatSchema.options),
    )
    .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
    .action(async ({ output, json, format: given = json && 'json', ...query }: Options) => {
      const format = given ?? (output ? formatOf(output) : undefined);
      if (!format) return print(summary(await client().get<Report>('report', query)));

      const text = await client().getText('report', { ...query, format });
      // Decoding dropped the byte order mark, by which a spreadsheet knows UTF-8.
      const content = format === 'csv' ? `\uFEFF${text}` : text;
      if (output) {
        await writeFile(output, content).catch((error) => Promise.reject(fileError('write', output, error)));
        printNote([`Wrote ${output}.`]);
      } else if (format === 'json') printJson(JSON.parse(text));
      else process.stdout.write(content);
    });
}

function formatOf(file: string): ReportFormat {
  const { data } = reportFormatSchema.safeParse(extname(file).slice(1).toLowerCase());
  if (data) return data;
  throw new UsageError(`End the name ${file} with .html, .csv or .json, or give --format.`);
}

function summary({ from, to, derivedUntil, plans, fleets = [] }: Report): Text[] {
  const figures = Object.entries(fleetColumns).map(([key, title]) => [
    title,
    (fleet: FleetCoverage) => String(fleet[key as keyof typeof fleetColumns]),
  ]);
  const fleetCells = { fleet: ({ fleet }: FleetCoverage) => fleet, ...Object.fromEntries(figures) };
  return [
    `From ${formatTime(from)} to ${formatTime(to)}`,
    '',
    ...table(
      plans,
      {
        plan: (plan) => (plan.removed ? `${plan.plan} (removed)` : plan.plan),
        proven: (plan) => (awaitsFirstCheck(plan) ? 'new' : `${provenPercent(plan)}%`),
        gaps: (plan) => String(plan.gaps.length),
        passed: (plan) => `${plan.verdicts.passed} of ${plan.checks.length}`,
        'slowest restore': (plan) => worst(plan.restoreTime),
        'oldest backup': (plan) => worst(plan.backupAge),
        ...(plans.some((plan) => plan.recoveryPoint) && {
          'worst recovery point': ({ recoveryPoint }: PlanReport) => recoveryPoint && worst(recoveryPoint),
        }),
      },
      'No plan existed in this period.',
    ),
    '',
    ...(fleets.length > 0 ? [...table(fleets, fleetCells, ''), ''] : []),
    ...(derivedUntil ? [derivedNote(formatTime(derivedUntil))] : []),
    toned('faint', 'For the whole report, add --output report.html, or .csv or .json.'),
  ];
}

function worst({ maxMs, targetMs, overTarget }: Figures): Text | null {
  if (maxMs === null) return null;
  const text = formatDuration(maxMs) + (targetMs === null ? '' : ` (target ${formatDuration(targetMs)})`);
  return overTarget > 0 ? toned('bad', text) : text;
}
