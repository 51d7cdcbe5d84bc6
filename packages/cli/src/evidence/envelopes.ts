import { createPublicKey, type KeyObject } from 'node:crypto';
import { keyIdOf, unseal } from '@restoreproof/service-kit/envelope';
import { type Envelope, envelopeSchema } from '@restoreproof/workflows/api';
import type { z } from 'zod';
import { readTextFile } from '../configuration/text-file.ts';
import { UsageError } from '../exit.ts';

export type Opened<Statement> =
  { valid: true; keyId: string; statement: Statement } | { valid: false; problem: string };

export const notGenuine = (problem: string) => ({ valid: false, problem }) as const;

export async function readKeys(file: string): Promise<KeyObject[]> {
  const blocks = (await readTextFile(file, 1_000_000)).match(
    /-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----/g,
  );
  const refusal = new UsageError(
    `${file} does not hold Ed25519 public keys in PEM. "restoreproof evidence keys" prints them.`,
  );
  let keys: KeyObject[];
  try {
    keys = (blocks ?? []).map((pem) => createPublicKey(pem));
  } catch {
    throw refusal;
  }
  if (keys.length === 0 || keys.some((key) => key.asymmetricKeyType !== 'ed25519')) throw refusal;
  return keys;
}

/** The statement in an envelope, if one of the keys signed it. */
export function openEnvelope<Statement>(
  text: string,
  keys: KeyObject[],
  schema: z.ZodType<Statement>,
): Opened<Statement> {
  let envelope: Envelope;
  try {
    envelope = envelopeSchema.parse(JSON.parse(text));
  } catch {
    return notGenuine('It is not an envelope, or it has been changed.');
  }

  const key = keys.find((trusted) => envelope.signatures.some(({ keyid }) => keyid === keyIdOf(trusted)));
  if (!key)
    return notGenuine(
      'It names none of the keys that you gave: another key signed it, or it has been changed.',
    );
  const payload = unseal(envelope, key);
  if (!payload) return notGenuine('Its signature does not match: it has been changed since it was signed.');

  const { data: statement } = schema.safeParse(JSON.parse(payload.toString()));
  if (!statement)
    return notGenuine(
      'The key signed it, but as something else, or in a form that this release cannot read.',
    );
  return { valid: true, keyId: keyIdOf(key), statement };
}
