import { actorName, type ChangeView } from '@restoreproof/workflows/api';

/** The first release stored a token's bare name. */
export function changeView(change: ChangeView): ChangeView {
  return { ...change, by: actorName({ id: change.tokenId, name: change.by }) };
}
