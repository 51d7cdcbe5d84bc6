import type { ApplyResult, Difference } from '@restoreproof/workflows/api';
import { maxOutcomeLength } from '@restoreproof/workflows/api';
import { harmless } from '@restoreproof/workflows/safe-text';
import { ApiError } from '../client/errors.ts';

function oneLine(text: string): string {
  const line = harmless(text.replace(/\s+/g, ' ').trim());
  return line.length > maxOutcomeLength ? `${line.slice(0, maxOutcomeLength - 1).toWellFormed()}…` : line;
}

/** `request` names what was attempted, for an error that does not say so itself. */
export function fatalLine(request: string, error: Error): string {
  if (!(error instanceof ApiError)) return oneLine(`FATAL ${request} was not sent: ${error.message}`);
  const answer = error.status === undefined ? 'got no answer' : `got ${error.status}`;
  return oneLine(`FATAL ${error.request} ${answer}: ${error.message}`);
}

export function successLine({ differences, unchanged }: ApplyResult): string {
  const count = (action: Difference['action']) =>
    differences.filter((found) => found.action === action).length;
  const written = `${count('create')} created, ${count('update')} updated, ${count('remove')} removed`;
  const unlisted = differences.filter(({ action }) => action === 'unlisted');
  const kept = unlisted.map(({ kind, name }) => `${kind} ${name}`).join(', ');
  return oneLine(
    `Applied: ${written}, ${unchanged} unchanged.${kept && ` No longer listed, and kept since prune is off: ${kept}.`}`,
  );
}
