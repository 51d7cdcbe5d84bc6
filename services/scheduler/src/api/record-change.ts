import type { TokenView } from '@restoreproof/workflows/api';
import { timestamp } from '@restoreproof/workflows/units';
import type { SchedulerTransaction } from '../engine/outbox.ts';
import { changes } from '../state/tables.ts';

/** Notes who changed what, in the transaction that changes it. */
export function recordChange(
  tx: SchedulerTransaction,
  caller: TokenView,
  action: string,
  subject: string,
): void {
  tx.insert(changes, {
    id: tx.newId(),
    at: timestamp(tx.now),
    by: caller.name,
    tokenId: caller.id,
    action,
    subject,
  });
}
