import { getSystemErrorMessage } from 'node:util';
import { UsageError } from './exit.ts';

const remedies: Record<string, string> = {
  ENOENT: 'Check the path.',
  EACCES: 'Check its permissions.',
  EISDIR: 'Name a file.',
};

/** The system's complaint about a file that the user named, in plain words. */
export function fileError(verb: 'read' | 'write', file: string, error: NodeJS.ErrnoException): UsageError {
  const cause = error.errno ? getSystemErrorMessage(error.errno) : error.message;
  return new UsageError(`Cannot ${verb} ${file}: ${cause}. ${remedies[error.code ?? ''] ?? ''}`.trim());
}
