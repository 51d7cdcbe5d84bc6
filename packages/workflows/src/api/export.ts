// An export is JSON, one value on each line: a header, the rows, and an end that shows that nothing was cut off.
import { z } from 'zod';
import { nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';

export const exportFormat = 'restoreproof-export';

export const exportHeaderSchema = z.object({
  format: z.literal(exportFormat),
  version: z.literal(1),
  release: z.string().describe('The version of the server that wrote it.'),
  exportedAt: timestampSchema,
});

export type ExportHeader = z.infer<typeof exportHeaderSchema>;

const exportedRowSchema = z.object({
  project: nameSchema.nullable().describe('Null for what belongs to the whole server.'),
  table: nameSchema,
  row: z.record(z.string(), z.unknown()).describe('As it is stored, with its `schemaVersion`.'),
});

export type ExportedRow = z.infer<typeof exportedRowSchema>;

export const exportEndSchema = z.strictObject({ rows: z.int() });

export const maxImportRows = 500;
export const maxImportBytes = 16_000_000;

export const importRequestSchema = z.strictObject({
  rows: z.array(exportedRowSchema).max(maxImportRows).describe('In the order of the export.'),
  dryRun: z.boolean().default(false).describe('Only checks that this server can read the rows.'),
});

export const importResultSchema = z.object({
  imported: z.record(z.string(), z.int()).describe('By table. The server had the other rows already.'),
});

export type ImportResult = z.infer<typeof importResultSchema>;
