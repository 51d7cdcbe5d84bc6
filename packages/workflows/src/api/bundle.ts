// An audit bundle is a .tar.gz of files, a list of their digests, and one signature over that list.
import { z } from 'zod';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';
import { statementSchema } from './envelope.ts';

export const bundlePredicateType = 'urn:restoreproof:audit:v1';

export const bundleFiles = { digests: 'SHA256SUMS', signature: 'signature.json' } as const;

const auditSchema = z.object({
  project: nameSchema,
  plan: nameSchema.nullable().describe('Null when it covers every plan.'),
  from: timestampSchema,
  to: timestampSchema,
  createdAt: timestampSchema,
  by: z.string(),
  plans: z.int(),
  checks: z.int(),
  changes: z.int(),
  tokens: z.int(),
  unsignedChecks: z.array(idSchema).describe('Checks in the report of which the server had no envelope.'),
});

export type Audit = z.infer<typeof auditSchema>;

/** Its subject is the list of digests. */
export const bundleStatementSchema = statementSchema.extend({
  predicateType: z.literal(bundlePredicateType),
  predicate: auditSchema,
});

export type BundleStatement = z.infer<typeof bundleStatementSchema>;
