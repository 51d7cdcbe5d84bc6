import { readTail, tap } from '../../bytes.ts';
import { Problem } from '../../problem.ts';
import { readEdited } from '../edits.ts';
import type { RecoveryJob } from '../engine.ts';
import { noFooterNote } from '../scripts.ts';
import { describeError, type Shell } from './shell.ts';

export async function loadDump({ path, format, notes, advance }: RecoveryJob, shell: Shell): Promise<void> {
  const tail = (await readTail(path)).toString('latin1');
  if (/^ROLLBACK; -- due to errors\s*$/m.test(tail)) {
    throw new Problem(
      'backup_corrupt',
      'sqlite3 met errors while it made this dump, and ended it with ROLLBACK.',
    );
  }
  // A job may append one dump to another, and SQLite drops an unfinished one without a word.
  const hasFooter = tail.match(/^(BEGIN TRANSACTION|COMMIT);(?=\r?$)/gm)?.at(-1) === 'COMMIT;';
  if (format === 'sqlite-dump' && !hasFooter) {
    throw new Problem('backup_truncated', 'The dump does not end with the COMMIT that sqlite3 writes last.');
  }
  if (format === 'sqlite-script') notes.notProved.push(noFooterNote);

  const input = tap(readEdited(path, []), (chunk) => advance(chunk.length));
  const { ok, stderr } = await shell.run([], { input, dump: path, maxOutput: 0 });
  if (!ok) throw explain(stderr);
}

function explain(stderr: string): Problem {
  // A value that has lost its quotes is taken for a column.
  const cause = describeError(stderr).replace(/^(no such column):.*/, '$1');
  const message = `Line ${/line (\d+)/.exec(stderr)?.[1] ?? '?'} of the dump does not load: ${cause}.`;
  if (cause.endsWith('in safe mode')) return new Problem('backup_unsafe', message);
  if (cause === 'no such function: unistr') {
    return new Problem('version_mismatch', message, 'Install SQLite 3.50 or newer, which made this dump.');
  }
  if (/^no such (collation|module|function|tokenizer)/.test(cause)) {
    return new Problem(
      'extension_missing',
      message,
      'Only the application can load this dump. Back up with `.backup` instead.',
    );
  }
  return new Problem(cause === 'incomplete input' ? 'backup_truncated' : 'restore_failed', message);
}
