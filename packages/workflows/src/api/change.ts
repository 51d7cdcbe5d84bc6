import { z } from 'zod';
import { idSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';

/** One entry in the record of who changed what. */
export const changeViewSchema = z.object({
  id: idSchema,
  at: timestampSchema,
  by: z.string().describe('The name of the token.'),
  tokenId: idSchema,
  action: z.string().describe('Such as `plan.update` or `worker.drain`.'),
  subject: z.string(),
});

export type ChangeView = z.infer<typeof changeViewSchema>;
