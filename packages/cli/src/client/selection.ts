// The words and options by which a command picks plans. The server does the picking.
import {
  type Health,
  hasCriteria,
  healthListSchema,
  healthSchema,
  isGlob,
  labelListSchema,
  namePatternSchema,
  type PlanSelector,
} from '@restoreproof/workflows/api';
import type { Labels } from '@restoreproof/workflows/schemas';
import { formatLabels } from '@restoreproof/workflows/waiting';
import type { Command } from 'commander';
import { UsageError } from '../exit.ts';
import { parsedBy } from '../options.ts';

export interface SelectionOptions {
  label?: Labels;
  health?: Health[];
}

export function addPatterns(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map(parsedBy(namePatternSchema))];
}

/** Also takes `a=b,c=d`, which is how labels are shown, and an empty text for no labels. */
export function addLabels(text: string, earlier: Labels = {}): Labels {
  return { ...earlier, ...parsedBy(labelListSchema)(text) };
}

/** The action then gets the names as its first argument, for `selectorOf`. */
export function addSelection(command: Command): Command {
  return command
    .argument('[plans...]', "names of plans, or globs such as 'shop-*'", addPatterns)
    .option('--label <key=value>', 'only plans with this label; repeat it to ask for several', addLabels)
    .option(
      '--health <health>',
      `only plans that are ${healthSchema.options.join(', ')}; may be repeated`,
      (text, earlier: Health[] = []) => [...earlier, ...parsedBy(healthListSchema)(text)],
    );
}

export function selectorOf(names: string[], { label, health }: SelectionOptions): PlanSelector {
  if (label && Object.keys(label).length === 0) {
    throw new UsageError('--label is empty. Give KEY=VALUE, such as team=shop.');
  }
  return { names: names.length > 0 ? names : undefined, labels: label, health };
}

/** For a command that changes something. */
export function requiredSelectorOf(names: string[], options: SelectionOptions): PlanSelector {
  const selector = selectorOf(names, options);
  if (hasCriteria(selector)) return selector;
  throw new UsageError("Say which plans: give names, a glob ('*' is all of them), --label or --health.");
}

/** The plan's name, when just one was typed out. The JSON result is then one object, and otherwise a list. */
export function soleName({ names = [], ...rest }: PlanSelector): string | undefined {
  return names.length === 1 && !hasCriteria(rest) ? names.find((name) => !isGlob(name)) : undefined;
}

export function selectorQuery({ names, labels, health }: PlanSelector) {
  return { names: names?.join(','), labels: labels && formatLabels(labels), health: health?.join(',') };
}
