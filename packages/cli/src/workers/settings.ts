// The options that set a worker's labels and capacity.
import type { WorkerSettings } from '@restoreproof/workflows/api';
import type { Labels } from '@restoreproof/workflows/schemas';
import type { Command } from 'commander';
import { addLabels } from '../client/selection.ts';
import { wholeNumber } from '../options.ts';

export interface SettingOptions {
  label?: Labels;
  capacity?: number | 'none';
}

export function addSettingOptions(command: Command): Command {
  return command
    .option('--label <key=value>', 'a label that plans can ask for; repeat it to give all of them', addLabels)
    .option('--capacity <count>', 'the most checks at once, or "none" to leave that to the worker', (text) =>
      text === 'none' ? text : wholeNumber(0)(text),
    );
}

export function settingsOf({ label, capacity }: SettingOptions): WorkerSettings {
  return { labels: label, capacity: capacity === 'none' ? null : capacity };
}
