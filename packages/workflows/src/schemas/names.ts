import { z } from 'zod';

/** Names appear in URLs, Redis keys and Kubernetes labels, so they keep to what all three allow. */
export const nameSchema = z
  .string()
  .regex(
    /^[a-zA-Z0-9]([a-zA-Z0-9._-]{0,61}[a-zA-Z0-9])?$/,
    'Expected a name of up to 63 letters (a to z), digits, dots, dashes or underscores, with a letter or digit at each end',
  );

/** Ids of checks, executions, tokens and events: random, lower case, and safe in a Kubernetes name. */
export const idSchema = z
  .string()
  .regex(/^[a-z0-9]{8,40}$/, 'Expected an id of lower-case letters and digits');

export const labelsSchema = z
  .record(nameSchema, nameSchema)
  .refine((labels) => Object.keys(labels).length <= 16, 'Expected 16 labels at most');

export type Labels = z.infer<typeof labelsSchema>;

export const defaultProject = 'default';
