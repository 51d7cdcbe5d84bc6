import type { CheckView } from '@restoreproof/workflows/api';
import { holdEndings } from '@restoreproof/workflows/hold';
import { fullTime } from './phrases.ts';
import type { Text } from './text.ts';

/** How to enter a held check, or why it can no longer be entered. */
export function holdLines({ id, executions }: CheckView): Text[] {
  const { hold, worker } = executions.at(-1) ?? {};
  if (!hold) return [];
  if (hold.ending) return [`  It ended at ${fullTime(hold.until)}: ${holdEndings[hold.ending]}.`];

  const place = hold.entrance.runtime === 'local' ? ` (on the machine ${hold.entrance.host})` : '';
  return [
    `  Worker ${worker} holds the restored data until ${fullTime(hold.until)}.`,
    `  Look inside:   restoreproof checks shell ${id}${place}`,
    `  End it early:  restoreproof checks release ${id}`,
  ];
}
