// The `--junit` and `--markdown` options.
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { fileError } from '../file-error.ts';
import type { TestCase } from './cases.ts';
import { junitReport } from './junit.ts';
import { markdownReport } from './markdown.ts';

export interface ReportFileOptions {
  junit?: string;
  markdown?: string;
}

export function addReportFileOptions(command: Command): Command {
  return command
    .option('--junit <file>', 'also write the results as JUnit XML')
    .option('--markdown <file>', 'also write the results as a Markdown table')
    .hook('preAction', () => emptyReportFiles(command.opts()));
}

/** A wrong path is refused before hours of waiting, and an earlier run's pass never stands for this run. */
async function emptyReportFiles({ junit, markdown }: ReportFileOptions): Promise<void> {
  for (const file of [junit, markdown]) if (file) await write(file, '');
}

export async function writeReportFiles(
  { junit, markdown }: ReportFileOptions,
  project: string,
  cases: TestCase[],
): Promise<void> {
  if (junit) await write(junit, junitReport(project, cases));
  if (markdown) await write(markdown, markdownReport(project, cases));
}

function write(file: string, text: string): Promise<void> {
  return writeFile(file, text).catch((error) => {
    throw fileError('write', file, error);
  });
}
