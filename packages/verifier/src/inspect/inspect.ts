// The last stage: asks an instance what it holds, and whether the plan's assertions hold for it.
import type { Task } from '@restoreproof/workflows/schemas';
import type { Exchange } from '../clients/exchange.ts';
import type { Running } from '../engines/instance.ts';
import { type Findings, timed } from '../evidence.ts';
import type { ProgressMeter } from '../progress.ts';
import { assertAll } from './assertions/assert.ts';
import { factsOf, refuseEmpty } from './facts.ts';

interface Options {
  task: Pick<Task, 'allowEmpty' | 'assert' | 'baseline'>;
  findings: Findings;
  meter: ProgressMeter;
  exchange: Exchange;
}

/** Adds facts and results to the findings, and throws unless the backup passes. */
export async function inspect(
  instance: Running,
  { task, findings, meter, exchange }: Options,
): Promise<void> {
  // Data is not known to be back until all of it has been read, so counting is a part of the restore's time.
  const contents = await timed(findings, 'restoreMs', instance.contents);
  findings.facts = factsOf(contents);
  if (!task.allowEmpty) refuseEmpty(findings.facts);

  meter.begin('assert');
  await timed(findings, 'assertMs', () =>
    assertAll(task.assert, { contents, findings, exchange, baseline: task.baseline }),
  );
}
