import { createHash, randomBytes } from 'node:crypto';
import { serverScope } from '@restoreproof/service-kit/state';
import {
  type IssuedToken,
  serverAdmin,
  type TokenRequest,
  type TokenView,
} from '@restoreproof/workflows/api';
import { durationMs, timestamp } from '@restoreproof/workflows/units';
import { Refusal } from './engine/refusal.ts';
import type { SchedulerStore } from './state/store.ts';
import { type TokenRow, tokens } from './state/tables.ts';

// Tokens are long and random, so a fast hash is as safe as a slow one.
export const hashOf = (token: string) => createHash('sha256').update(token).digest('hex');

export const newToken = () => `rp_${randomBytes(32).toString('base64url')}`;

function viewOf({ sha256: _hash, ...view }: TokenRow): TokenView {
  return view;
}

export async function findTokenByHash(store: SchedulerStore, sha256: string): Promise<TokenView | undefined> {
  const row = await store.read(serverScope).get(tokens, sha256);
  return row && viewOf(row);
}

const useResolutionMs = 60_000;

/** Writes once a minute at most, however busy the token is. */
export async function noteTokenUse(store: SchedulerStore, sha256: string, token: TokenView): Promise<void> {
  const isRecent = ({ lastUsedAt }: TokenView) =>
    lastUsedAt && store.clockAndIds.now() - Date.parse(lastUsedAt) < useResolutionMs;
  if (isRecent(token)) return;
  await store.transact(serverScope, async (tx) => {
    const row = await tx.get(tokens, sha256);
    if (row && !isRecent(row)) tx.put(tokens, { ...row, lastUsedAt: timestamp(tx.now) });
  });
}

export async function listTokens(store: SchedulerStore, project: string): Promise<TokenView[]> {
  const rows = await store.read(serverScope).all(tokens);
  return rows.filter((row) => row.project === project).map(viewOf);
}

export function issueToken(
  store: SchedulerStore,
  project: string,
  request: TokenRequest,
): Promise<Omit<IssuedToken, 'warnings'>> {
  const token = newToken();
  return store.transact(serverScope, async (tx) => {
    const { name, role, plans = null, expiresIn } = request;
    // The record of changes names tokens, so a name must mean one of them.
    if ((await tx.all(tokens)).some((row) => row.name === name && row.project === project)) {
      throw new Refusal(
        'conflict',
        `A token named ${name} exists already. Choose another name, or revoke that one.`,
      );
    }
    const view = {
      id: tx.newId(),
      name,
      project,
      role,
      plans,
      createdAt: timestamp(tx.now),
      ...(expiresIn && { expiresAt: timestamp(tx.now + durationMs(expiresIn)) }),
    };
    tx.put(tokens, { ...view, sha256: hashOf(token) });
    return { ...view, token };
  });
}

export function revokeToken(store: SchedulerStore, project: string, idOrName: string): Promise<TokenView> {
  return store.transact(serverScope, async (tx) => {
    const rows = await tx.all(tokens);
    const row = rows.find((row) => row.project === project && (row.id === idOrName || row.name === idOrName));
    if (!row) {
      throw new Refusal(
        'not-found',
        `Project ${project} has no such token. \`restoreproof tokens\` lists those it has.`,
      );
    }
    tx.delete(tokens, row.sha256);
    return viewOf(row);
  });
}

export async function hasAdminToken(store: SchedulerStore): Promise<boolean> {
  return (await store.read(serverScope).all(tokens)).some((row) => row.id === serverAdmin.id);
}

/** Makes this the server's one admin token. The one before it stops working. */
export function setAdminToken(store: SchedulerStore, token: string): Promise<void> {
  const sha256 = hashOf(token);
  return store.transact(serverScope, async (tx) => {
    const present = (await tx.all(tokens)).find((row) => row.id === serverAdmin.id);
    if (present?.sha256 === sha256) return;

    if (present) tx.delete(tokens, present.sha256);
    const createdAt = timestamp(tx.now);
    tx.put(tokens, {
      ...serverAdmin,
      project: null,
      role: 'admin',
      plans: null,
      createdAt,
      sha256,
    });
  });
}
