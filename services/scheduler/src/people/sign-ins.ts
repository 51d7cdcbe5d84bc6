// People's sign-ins. Each is a random secret, of which only the hash is kept, and that is good for one use alone.
import { randomBytes } from 'node:crypto';
import { serverScope, type Table } from '@restoreproof/service-kit/state';
import { z } from 'zod';
import type { SchedulerStore } from '../state/store.ts';
import { hashOf } from '../tokens.ts';
import { type Person, personSchema } from './person.ts';

/** A `code` passes through the browser to `restoreproof login`, which trades it for a `bearer`. */
const useSchema = z.enum(['cookie', 'bearer', 'code']);

export type Use = z.infer<typeof useSchema>;

const rowSchema = z.object({
  sha256: z.string(),
  use: useSchema,
  person: personSchema,
  createdAt: z.number(),
  expiresAt: z.number(),
  /** For a code: the hash of what only the command that asked for it knows. */
  challenge: z.string().optional(),
});

export type PersonSignIn = z.infer<typeof rowSchema>;

/** In the server's scope. An export leaves it out, as it does every sign-in. */
const personSignIns: Table<PersonSignIn> = {
  name: 'person-sign-ins',
  schema: rowSchema,
  id: (row) => row.sha256,
};

/** Beyond this, a person's oldest sign-in ends. */
const signInsPerPerson = 50;

const prefix = 'rp_person_';

export const isPersonSecret = (secret: string) => secret.startsWith(prefix);

interface Request {
  use: Use;
  person: Person;
  lifeMs: number;
  challenge?: string;
}

/** Resolves with the secret. */
export async function startPersonSignIn(
  store: SchedulerStore,
  { lifeMs, ...signIn }: Request,
): Promise<string> {
  const secret = prefix + randomBytes(32).toString('base64url');
  await store.transact(serverScope, async (tx) => {
    const newestFirst = (await tx.all(personSignIns)).toSorted((a, b) => b.createdAt - a.createdAt);
    const expired = newestFirst.filter((row) => row.expiresAt <= tx.now);
    const surplus = newestFirst
      .filter((row) => row.person.id === signIn.person.id)
      .slice(signInsPerPerson - 1);
    for (const row of new Set([...expired, ...surplus])) tx.delete(personSignIns, row.sha256);

    tx.insert(personSignIns, {
      ...signIn,
      sha256: hashOf(secret),
      createdAt: tx.now,
      expiresAt: tx.now + lifeMs,
    });
  });
  return secret;
}

export async function findPersonSignIn(
  store: SchedulerStore,
  use: Use,
  secret: string,
): Promise<PersonSignIn | undefined> {
  const row = await store.read(serverScope).get(personSignIns, hashOf(secret));
  return row?.use === use && row.expiresAt > store.clockAndIds.now() ? row : undefined;
}

/** Resolves with the sign-in if it was still good, which only one caller can find. */
export function endPersonSignIn(
  store: SchedulerStore,
  use: Use,
  secret: string,
): Promise<PersonSignIn | undefined> {
  return store.transact(serverScope, async (tx) => {
    const row = await tx.get(personSignIns, hashOf(secret));
    if (row?.use !== use) return undefined;
    tx.delete(personSignIns, row.sha256);
    return row.expiresAt > tx.now ? row : undefined;
  });
}
