// The options that set a worker's labels and capacity.
import type { WorkerSettings } from '@restoreproof/workflows/api';
import { type Labels, nameSchema } from '@restoreproof/workflows/schemas';
import { type Command, InvalidArgumentError } from 'commander';
import { parsedBy, wholeNumber } from '../options.ts';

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

/** Also takes `a=b,c=d`, which is how labels are shown, and an empty text for no labels. */
function addLabels(text: string, earlier: Labels = {}): Labels {
  const pairs = text
    .split(',')
    .filter(Boolean)
    .map((pair) => pair.split('='));
  if (pairs.some((pair) => pair.length !== 2))
    throw new InvalidArgumentError('Expected KEY=VALUE, such as site=fra.');
  return { ...earlier, ...Object.fromEntries(pairs.map((pair) => pair.map(parsedBy(nameSchema)))) };
}
