import { z } from 'zod';
import { nameSchema } from './names.ts';
import { durationSchema } from './quantities.ts';

const locationSchema = z.string().min(1).max(2048);

const everySource = {
  secret: nameSchema
    .optional()
    .describe(
      "A set of the tools' usual variables: a Secret in the job namespace, or a folder on a local worker.",
    ),
  inside: locationSchema.optional().describe('The path of the backup inside a snapshot or an archive.'),
  pick: z
    .union([z.literal('newest'), z.strictObject({ randomWithin: durationSchema })], {
      error: 'Expected newest, or { randomWithin: 30d }',
    })
    .optional()
    .describe('Which backup to verify: `newest` (the default), or `{ randomWithin: 30d }`.'),
};

const volume = nameSchema
  .optional()
  .describe("In Kubernetes, the volume from the worker's configuration that holds the path.");

export const sourceSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('file'),
    path: locationSchema.describe('A file, a folder or a glob.'),
    volume,
    ...everySource,
  }),
  z.strictObject({
    type: z.literal('s3'),
    url: locationSchema
      .regex(/^s3:\/\/[^/]+\/.+/, 'Expected s3://BUCKET/KEY')
      .describe('`s3://BUCKET/KEY`; the key may be a glob.'),
    endpoint: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe('The address of an S3-compatible store.'),
    region: z.string().max(64).optional(),
    ...everySource,
  }),
  z.strictObject({
    type: z.literal('https'),
    url: z.url({ protocol: /^https$/, error: 'Expected an https:// URL' }).max(2048),
    ...everySource,
  }),
  z.strictObject({
    type: z.literal('restic'),
    repository: locationSchema,
    host: z.string().max(255).optional().describe('Only snapshots from this host.'),
    tags: z.array(z.string().max(255)).max(16).optional().describe('Only snapshots with all of these tags.'),
    volume,
    ...everySource,
  }),
  z.strictObject({
    type: z.literal('borg'),
    repository: locationSchema,
    archive: z.string().max(255).optional().describe('Only archives whose name matches this glob.'),
    volume,
    ...everySource,
  }),
]);

export type Source = z.infer<typeof sourceSchema>;
