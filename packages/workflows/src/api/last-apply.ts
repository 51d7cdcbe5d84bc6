import { z } from 'zod';
import { nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';

/** Leaves room within the 4 KiB of a container's termination message, at three bytes a character. */
export const maxOutcomeLength = 1300;

export const applyOutcomeSchema = z.strictObject({
  owner: nameSchema,
  revision: z.string().min(1).max(128).describe("What was applied, such as a Helm release's revision."),
  status: z.enum(['succeeded', 'failed']),
  message: z.string().max(maxOutcomeLength).describe('One line: what changed, or the FATAL line.'),
});

export type ApplyOutcome = z.infer<typeof applyOutcomeSchema>;

export const lastApplySchema = z.object({ ...applyOutcomeSchema.shape, at: timestampSchema });

export type LastApply = z.infer<typeof lastApplySchema>;
