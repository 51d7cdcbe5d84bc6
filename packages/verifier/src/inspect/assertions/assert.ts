import type { Assertion, AssertionResult } from '@restoreproof/workflows/schemas';
import { QueryError } from '../../engines/instance.ts';
import { Problem } from '../../problem.ts';
import { backupAge, recoveryPoint, restoreTime } from './backup.ts';
import { command } from './command.ts';
import { checksum, exists, files, size } from './files.ts';
import { type Question, type Settings, type Subject, Unanswerable } from './outcome.ts';
import { mongo, newestRow, sql } from './queries.ts';
import { shrinkage, warnOfLostTables } from './shrinkage.ts';
import { rows, tables } from './tables.ts';

const kinds: { [Kind in keyof Assertion]-?: (settings: Settings<Kind>, position: number) => Question } = {
  tables,
  rows,
  sql,
  mongo,
  newestRow,
  backupAge,
  recoveryPoint,
  restoreTime,
  shrinkage,
  files,
  size,
  exists,
  checksum,
  command,
};

/** Records every result, then throws unless all passed. */
export async function assertAll(assertions: Assertion[], subject: Subject): Promise<void> {
  const results = subject.findings.assertions;
  warnOfLostTables(subject, assertions);

  let remedy: string | undefined;
  // Commands come last, since they may write.
  const inTurn = [...assertions.entries()].sort(
    ([, one], [, other]) => Number('command' in one) - Number('command' in other),
  );
  for (const [position, assertion] of inTurn) {
    for (const [kind, settings] of Object.entries(assertion)) {
      const question = kinds[kind as keyof Assertion](settings as never, position);
      const result = await evaluate(question, subject);
      results.push(result);
      if (result.status === 'failed') remedy ??= question.remedy;
    }
  }

  const failed = results.filter(({ status }) => status === 'failed');
  if (failed.length > 0) {
    const sentences = failed.map(
      ({ name, expected, actual }) => `${name}: expected ${expected}, found ${actual}.`,
    );
    throw new Problem('assertion_failed', sentences.join(' '), remedy);
  }
  const open = results.filter(({ status }) => status === 'error');
  if (open.length > 0) {
    const sentences = open.map(({ name, actual }) => `${name} could not be evaluated: ${actual}.`);
    throw new Problem('assertion_invalid', sentences.join(' '));
  }
}

async function evaluate({ name, expected, ask }: Question, subject: Subject): Promise<AssertionResult> {
  try {
    const { holds, actual } = await ask(subject);
    return { name, status: holds ? 'passed' : 'failed', expected, actual };
  } catch (error) {
    if (!(error instanceof Unanswerable || error instanceof QueryError)) throw error;
    // A table that a query needs and the backup lacks is just what assertions are there to find.
    const status = error instanceof QueryError && error.lacksObject ? 'failed' : 'error';
    return { name, status, expected, actual: error.message };
  }
}
