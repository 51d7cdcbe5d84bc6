// A browser never keeps a token. It trades one for a secret of its own, which stands for the token for a while.
import { randomBytes } from 'node:crypto';
import { serverScope } from '@restoreproof/service-kit/state';
import { durationMs } from '@restoreproof/workflows/units';
import type { SchedulerStore } from './state/store.ts';
import { signIns } from './state/tables.ts';
import { hashOf } from './tokens.ts';

export const signInLifeMs = durationMs('7d');

/** Beyond this, a token's oldest sign-in ends, so that a viewer cannot fill Redis. */
export const signInsPerToken = 50;

/** Resolves with the secret for the cookie. */
export async function startSignIn(store: SchedulerStore, token: string): Promise<string> {
  const secret = randomBytes(32).toString('base64url');
  const tokenSha256 = hashOf(token);

  await store.transact(serverScope, async (tx) => {
    const newestFirst = (await tx.all(signIns)).toSorted((a, b) => b.expiresAt - a.expiresAt);
    const expired = newestFirst.filter((row) => row.expiresAt <= tx.now);
    const surplus = newestFirst.filter((row) => row.tokenSha256 === tokenSha256).slice(signInsPerToken - 1);
    for (const row of new Set([...expired, ...surplus])) tx.delete(signIns, row.sha256);

    tx.insert(signIns, { sha256: hashOf(secret), tokenSha256, expiresAt: tx.now + signInLifeMs });
  });
  return secret;
}

/** The caller looks the token up each time, so revoking it ends its sign-ins at once. */
export async function tokenHashOfSignIn(store: SchedulerStore, secret: string): Promise<string | undefined> {
  const row = await store.read(serverScope).get(signIns, hashOf(secret));
  return row && row.expiresAt > store.clockAndIds.now() ? row.tokenSha256 : undefined;
}

export function endSignIn(store: SchedulerStore, secret: string): Promise<void> {
  const sha256 = hashOf(secret);
  return store.transact(serverScope, async (tx) => {
    if (await tx.get(signIns, sha256)) tx.delete(signIns, sha256);
  });
}
