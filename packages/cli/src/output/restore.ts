import type { Evidence } from '@restoreproof/workflows/schemas';
import { evidenceLines } from './evidence.ts';
import type { Text } from './text.ts';

/** A restore's evidence, and then what to do next. `folder` is that of --to. */
export function restoreLines(evidence: Evidence, folder: string | undefined): Text[] {
  const lines = evidenceLines(evidence);
  const { location, start, connect } = evidence.destination ?? {};
  if (location === undefined)
    return folder ? [...lines, '', `Nothing was left in ${folder}.`, ...hint(evidence)] : lines;
  return [
    ...lines,
    '',
    `The data is in ${location}.`,
    ...(start ? ['Start the server:', `  ${start}`] : []),
    ...(connect ? [start ? 'Then connect to it:' : 'Open it:', `  ${connect}`] : []),
  ];
}

function hint({ reason }: Evidence): Text[] {
  return reason?.code.startsWith('assertion_')
    ? ['To restore this backup anyway, add --skip-assertions.']
    : [];
}
