import { durationSchema, httpUrlSchema } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { z } from 'zod';
import { oidcShape, requireWholeOidcSettings } from './people/settings.ts';

const duration = (fallback: string) => durationSchema.default(fallback).transform(durationMs);

const addressSchema = httpUrlSchema
  .refine((url) => !/[@?#]/.test(url), 'Expected an address with no user, password or query')
  .refine(
    (url) => !/^[^/]*\/\/[^/]+\/(v1|assets|projects)(\/|$)/.test(url),
    'Expected a path that does not start with v1, assets or projects',
  )
  .transform((url) => url.replace(/\/+$/, ''));

/** What the scheduler reads from its environment, beside RESTOREPROOF_REDIS_URL. */
export const schedulerEnvironmentSchema = z
  .object({
    RESTOREPROOF_ADMIN_TOKEN: z.string().trim().optional().describe("The server's admin token."),
    RESTOREPROOF_ADMIN_TOKEN_FILE: z
      .string()
      .optional()
      .describe('A file that holds the admin token instead. A change takes effect within seconds.'),
    RESTOREPROOF_PUBLIC_URL: addressSchema
      .optional()
      .describe('The address by which people and workers reach the scheduler, with any path prefix.'),
    RESTOREPROOF_WORKER_URL: addressSchema
      .optional()
      .describe('The address that new workers are told, where it differs from the public one.'),
    RESTOREPROOF_WORKER_REDIS_URL: z
      .string()
      .optional()
      .describe(
        "A second Redis for the workers' queues, so that workers cannot reach the one that holds the state.",
      ),
    RESTOREPROOF_WORKER_REDIS_URL_FILE: z
      .string()
      .optional()
      .describe('A file that holds that URL instead. A change takes effect within seconds, except in `up`.'),
    RESTOREPROOF_WORKER_REDIS_PUBLIC_URL: z
      .string()
      .optional()
      .describe(
        'The address by which workers reach their Redis, where it differs. It goes into identity files.',
      ),
    RESTOREPROOF_RETENTION: duration('400d').describe(
      'How long finished checks and the record of changes are kept.',
    ),
    RESTOREPROOF_SILENCE_GRACE: duration('2m').describe(
      "How long past a check's timeout its worker may stay silent.",
    ),
    RESTOREPROOF_METRICS_TOKEN: z
      .string()
      .trim()
      .optional()
      .describe("If set, /metrics asks for this bearer token. It names every project's plans."),
    RESTOREPROOF_IMAGE: z.string().optional().describe('The image that new workers are told to install.'),
    RESTOREPROOF_IMAGE_DIGEST: z.string().optional().describe('The image that an up-to-date worker runs.'),
    ...oidcShape,
  })
  .superRefine(requireWholeOidcSettings);

export type SchedulerEnvironment = z.infer<typeof schedulerEnvironmentSchema>;
