import { capacitySchema } from '@restoreproof/workflows/api';
import { defaultProject, durationSchema, labelsSchema, nameSchema } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { z } from 'zod';
import { kubernetesSettingsSchema } from './kubernetes/settings.ts';
import { localSettingsSchema } from './local/settings.ts';

const everyWorker = {
  version: z.literal(1).optional(),
  identity: z
    .string()
    .optional()
    .describe(
      'The Redis identity from `restoreproof workers add`. Without one, the executor uses RESTOREPROOF_WORKER_TOKEN, or else RESTOREPROOF_REDIS_URL.',
    ),
  name: nameSchema.default('local').describe("The worker's name, where it has no token or identity file."),
  project: nameSchema
    .default(defaultProject)
    .describe("The worker's project, where it has no token or identity file."),
  labels: labelsSchema.default({}).describe("The worker's labels, where it has no token or identity file."),
  capacity: capacitySchema.default(2).describe('How many executions it runs at once.'),
  heartbeat: durationSchema
    .default('10s')
    .refine((pause) => durationMs(pause) >= 200 && durationMs(pause) <= 300_000, 'Expected 200ms to 5m')
    .describe('The worker counts as offline after three missed heartbeats.'),
};

/** The worker's own file. It limits what any plan may ask of this worker. */
export const workerConfigurationSchema = z.discriminatedUnion('runtime', [
  z.strictObject({
    ...everyWorker,
    runtime: z.literal('local').optional(),
    local: localSettingsSchema.prefault({}),
  }),
  z.strictObject({ ...everyWorker, runtime: z.literal('kubernetes'), kubernetes: kubernetesSettingsSchema }),
]);

export type WorkerConfiguration = z.infer<typeof workerConfigurationSchema>;
