import { type ApplyResult, type Difference, describeFieldChange } from '@restoreproof/workflows/api';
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
    ...fields.map((field) => `    ${describeFieldChange(field)}`),
  ]);
}

export function countOf({ differences }: ApplyResult, action: Difference['action']): number {
  return differences.filter((difference) => difference.action === action).length;
}
