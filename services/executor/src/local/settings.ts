import { sizeSchema } from '@restoreproof/workflows/schemas';
import { z } from 'zod';
import { limitsShape } from '../limits.ts';

export const localSettingsSchema = z.strictObject({
  directory: z
    .string()
    .optional()
    .describe(
      'Where workloads keep their scratch files. By default, a folder in ~/.local/state/restoreproof.',
    ),
  sandbox: z
    .boolean()
    .default(true)
    .describe('False restores without bubblewrap, which the evidence records.'),
  scratchLimit: sizeSchema
    .optional()
    .describe('The most that one execution may unpack, whatever its plan asks.'),
  secrets: z
    .string()
    .optional()
    .describe(
      'A folder that holds one folder for each `secret` that plans may name, with a file for each variable.',
    ),
  ambientCredentials: z
    .boolean()
    .default(false)
    .describe("Lets a plan that names no `secret` use the credentials in the executor's own environment."),
  sources: z
    .array(z.string().min(1))
    .optional()
    .describe(
      'The folders and URLs under which sources must lie, such as `/backups` or `s3://backups`. Any by default.',
    ),
  ...limitsShape,
  commandFolders: z
    .array(z.string().min(1))
    .default([])
    .describe("The folders that commands may read and run in, such as your application's."),
});

export type LocalSettings = z.infer<typeof localSettingsSchema>;
