import type { ApplyResult, Difference } from '@restoreproof/workflows/api';
import { type Text, toned } from './text.ts';

const marks: Record<Difference['action'], Text> = {
  create: toned('good', '+'),
  update: toned('warning', '~'),
  remove: toned('bad', '-'),
  unlisted: toned('faint', '?'),
};

export function differenceLines({ differences }: ApplyResult): Text[] {
  return differences.flatMap(({ kind, name, action, fields }) => [
    [
      marks[action],
      ` ${kind} ${name}`,
      action === 'unlisted' ? ' is only on the server; --prune removes it' : '',
    ],
    ...fields.map(({ field, from, to }) =>
      kind === 'channel' ? `    ${field} differs` : `    ${field}: ${valueText(from)} -> ${valueText(to)}`,
    ),
  ]);
}

export function countOf({ differences }: ApplyResult, action: Difference['action']): number {
  return differences.filter((difference) => difference.action === action).length;
}

function valueText(value: unknown): string {
  return value === undefined ? '(not set)' : JSON.stringify(value);
}
