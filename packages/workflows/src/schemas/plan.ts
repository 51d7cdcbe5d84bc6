import { z } from 'zod';
import { scheduleProblem } from '../schedule.ts';
import { keepSchema } from './hold.ts';
import { labelsSchema, nameSchema } from './names.ts';
import { durationSchema, sizeSchema } from './quantities.ts';
import { verificationShape } from './task.ts';

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}

const scheduleSchema = z
  .string()
  .max(200)
  .superRefine((schedule, context) => {
    const message = scheduleProblem(schedule);
    if (message) context.addIssue({ code: 'custom', message });
  });

export const cpuSchema = z.union([z.number().positive(), z.string().regex(/^\d+(\.\d+)?m?$/)], {
  error: 'Expected a number of cores, such as 2 or 500m',
});

export const planSchema = z.strictObject({
  name: nameSchema,
  labels: labelsSchema
    .optional()
    .describe('Your own, such as `{ team: shop }`. Commands select plans by them.'),
  description: z.string().max(500).optional().describe('What the backup is of. Alarms and reports carry it.'),
  runbook: z
    .url({ protocol: /^https?$/, error: 'Expected an http:// or https:// URL' })
    .max(2048)
    .optional()
    .describe('A link to what to do when the plan raises an alarm. Alarms carry it.'),
  renamedFrom: nameSchema
    .optional()
    .describe('What the plan was called. It keeps the health, history and open alarms of that plan.'),
  ...verificationShape,
  image: z.string().min(1).max(512).optional().describe('In Kubernetes, the database image to restore in.'),
  resources: z
    .strictObject({
      cpu: cpuSchema.optional(),
      memory: sizeSchema.optional(),
      scratch: sizeSchema.optional(),
    })
    .optional()
    .describe("What one execution gets, where the worker's defaults do not fit."),
  keep: keepSchema
    .optional()
    .describe('Leaves the restored instance up after the verdict, for `checks shell`.'),
  schedule: scheduleSchema
    .optional()
    .describe('A cron expression. Without one, checks start only on request.'),
  timezone: z
    .string()
    .refine(isTimeZone, 'Expected an IANA time zone, such as Europe/Berlin')
    .optional()
    .describe("The schedule's time zone. UTC by default."),
  workers: labelsSchema.default({}).describe('Labels that a worker must have. The data goes to no other.'),
  attempts: z.int().min(1).max(10).default(10).describe('How often to try. Two at most get past the start.'),
  backoff: durationSchema
    .default('1s')
    .describe('The wait before the second attempt. It doubles each time, to 30 times this at most.'),
  startTimeout: durationSchema.default('5m').describe('How long a workload may take to start.'),
  queueTimeout: durationSchema.default('6h').describe('How long a check may wait for a worker.'),
  staleAfter: z
    .union([z.literal('never'), durationSchema], { error: 'Expected never, or a duration such as 36h' })
    .optional()
    .describe(
      '36h by default, or one and a half schedule periods where that is longer. `never` turns it off.',
    ),
  notify: z.array(nameSchema).max(20).default([]).describe('The channels that hear of this plan.'),
});

export type Plan = z.infer<typeof planSchema>;

/** A plan that was accepted earlier. Reading it again skips the slow look at its schedule. */
export const acceptedPlanSchema = planSchema.extend({
  schedule: z.string().optional(),
  timezone: z.string().optional(),
});
