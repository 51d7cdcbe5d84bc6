import { z } from 'zod';
import { nameSchema } from './names.ts';

/** The file that lets an executor act as one worker. */
export const identitySchema = z.object({
  version: z.literal(1),
  project: nameSchema,
  worker: nameSchema,
  redisUrl: z.string().describe("Holds a user that reaches only this worker's queues."),
});

export type Identity = z.infer<typeof identitySchema>;
