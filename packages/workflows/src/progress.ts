// What the command and the console say of a check's progress.
import type { Progress } from './schemas/evidence.ts';
import { formatDuration, formatSize } from './units.ts';

export function progressParts({
  bytes,
  totalBytes,
  tables = 0,
  totalTables,
  remainingMs,
}: Progress): string[] {
  const isOfTotal = totalBytes && bytes <= totalBytes;
  const ofTotal = isOfTotal
    ? ` of ${formatSize(totalBytes)} (${Math.floor((100 * bytes) / totalBytes)}%)`
    : '';
  return [
    bytes > 0 && formatSize(bytes) + ofTotal,
    totalTables && `${tables} of ${totalTables} tables`,
    remainingMs !== undefined && `about ${formatDuration(Math.ceil(remainingMs / 1000) * 1000)} left`,
  ].filter((part) => typeof part === 'string');
}
