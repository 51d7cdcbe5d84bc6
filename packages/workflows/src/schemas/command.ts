import { z } from 'zod';
import { durationSchema } from './quantities.ts';

// YAML reads the 5 of `[sleep, 5]` as a number.
const wordSchema = z.union(
  [
    z
      .string()
      .max(8192)
      .regex(/^[^\0]*$/, 'Expected no NUL character'),
    z.int(),
  ],
  {
    error: 'Expected a word; put it in quotes',
  },
);

export const commandSchema = z.strictObject({
  name: z.string().min(1).max(100).optional().describe("Its name in the evidence. The program's by default."),
  run: z
    .array(wordSchema, {
      error: 'Expected a program and its arguments, such as [sh, -c, "psql -f check.sql"]',
    })
    .min(1)
    .max(100)
    .describe('The program and its arguments. No shell reads them.'),
  image: z
    .string()
    .min(1)
    .max(512)
    .optional()
    .describe("In Kubernetes, the image to run it in. The database's by default."),
  directory: z
    .string()
    .min(1)
    .max(4096)
    .optional()
    .describe(
      "Outside Kubernetes, the folder that it runs in and may read. The file's own, if `run` needs one.",
    ),
  timeout: durationSchema.optional().describe("Its own limit, within the plan's `timeout`."),
});

export type CommandAssertion = z.infer<typeof commandSchema>;
