import { z } from 'zod';
import { evidenceSchema } from '../schemas/evidence.ts';
import { timestampSchema } from '../schemas/quantities.ts';
import { checkSummarySchema } from './check.ts';

export const payloadType = 'application/vnd.in-toto+json';
export const statementType = 'https://in-toto.io/Statement/v1';
export const predicateType = 'urn:restoreproof:check:v1';

/** A DSSE envelope. */
export const envelopeSchema = z.strictObject({
  payloadType: z.literal(payloadType),
  payload: z.string().describe('An in-toto statement, in base64.'),
  signatures: z
    .array(z.strictObject({ keyid: z.string(), sig: z.string() }))
    .min(1)
    .max(16),
});

export type Envelope = z.infer<typeof envelopeSchema>;

export const statementSchema = z.object({
  _type: z.literal(statementType),
  subject: z.array(z.object({ name: z.string(), digest: z.object({ sha256: z.string() }) })),
  predicateType: z.literal(predicateType),
  predicate: z.object({ check: checkSummarySchema, evidence: evidenceSchema.nullable() }),
});

export type Statement = z.infer<typeof statementSchema>;

export const signingKeyViewSchema = z.object({
  id: z.string().describe('The SHA-256 of the public key in DER. Envelopes name it as `keyid`.'),
  publicKey: z.string().describe('In PEM, for `restoreproof evidence verify`.'),
  webhookKey: z.string().describe('The same key as `whpk_...`, for `v1a` webhook signatures.'),
  firstUsedAt: timestampSchema,
});

export type SigningKeyView = z.infer<typeof signingKeyViewSchema>;
