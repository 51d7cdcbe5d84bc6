import { timestamp } from '@restoreproof/workflows/units';

export function optionalTimestamp(time: number | null | undefined): string | null {
  return typeof time === 'number' ? timestamp(time) : null;
}
