// What the lists of past things share: `checks` and `changes`.
import { sinceSchema } from '@restoreproof/workflows/api';
import type { Command } from 'commander';
import { parsedBy, wholeNumber } from '../options.ts';
import { printNote } from '../output/print.ts';
import type { Client, Query } from './client.ts';

const defaultLimit = 50;

export interface HistoryOptions {
  since?: string;
  limit?: number;
}

export function addHistoryOptions(command: Command): Command {
  return command
    .option(
      '--since <when>',
      'only since then: 24h, 2026-03-01, or a time with its zone',
      parsedBy(sinceSchema),
    )
    .option(
      '--limit <count>',
      `how many to list (default: ${defaultLimit}, or all with --since)`,
      wholeNumber(1),
    );
}

export async function listHistory<Item>(
  client: Client,
  path: string,
  { since, limit }: HistoryOptions,
  query: Query = {},
): Promise<Item[]> {
  if (limit || since) return client.list(path, { ...query, since }, limit);

  const items = await client.list<Item>(path, query, defaultLimit + 1);
  if (items.length > defaultLimit) {
    printNote([`Only the newest ${defaultLimit} are shown. --since or --limit shows more.`]);
  }
  return items.slice(0, defaultLimit);
}
