import { z } from 'zod';
import { idSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';

const tableCountSchema = z.object({
  checkId: idSchema,
  status: z.enum(['passed', 'failed']),
  at: timestampSchema,
  rows: z.number().nullable().describe('Null where the backup did not have the table.'),
});

export type TableCount = z.infer<typeof tableCountSchema>;

export const tableHistorySchema = z.object({ items: z.array(tableCountSchema).describe('Newest first.') });

export type TableHistory = z.infer<typeof tableHistorySchema>;
