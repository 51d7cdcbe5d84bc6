import { basename } from 'node:path';
import { type Question, type Settings, Unanswerable } from './outcome.ts';

/** Neither its arguments nor its output reach the evidence: the first may hold a password, and the second rows. */
export function command({ name, run }: Settings<'command'>, position: number): Question {
  return {
    name: `command ${name ?? basename(String(run[0]))}`,
    expected: 'exit code 0',
    async ask({ exchange, contents: { queries } }) {
      if (!exchange.has('endpoint'))
        throw new Unanswerable('this backup leaves no database to run it against');

      await exchange.write(`turn-${position}`, true);
      const ending = await exchange.waitFor(`ending-${position}`);
      if ('unknown' in ending) throw new Unanswerable(ending.unknown);

      // A server that died under the command is this machine's fault, and ends the check as that.
      if (ending.exitCode !== 0) await queries?.run('SELECT 1', queries.databases[0]);
      return { holds: ending.exitCode === 0, actual: `exit code ${ending.exitCode}` };
    },
  };
}
