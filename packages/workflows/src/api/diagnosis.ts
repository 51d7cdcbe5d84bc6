import { z } from 'zod';
import { nameSchema } from '../schemas/names.ts';

/** What was found at one link of the chain that leads from Redis to a delivered notification. */
const findingSchema = z.object({
  link: z.string().max(200).describe('Such as `permissions`, `StorageClass` or `source of orders`.'),
  status: z.enum(['ok', 'warning', 'broken']),
  message: z.string().max(4000),
  remedy: z.string().max(4000).optional(),
});

export type Finding = z.infer<typeof findingSchema>;

/** In the order of the chain. */
export const diagnosisSchema = z.array(findingSchema).max(2000);

export type Diagnosis = z.infer<typeof diagnosisSchema>;

/** How many plans one question to a worker may carry. */
export const maxDiagnosedPlans = 100;

/** How long the API waits for a diagnosis, which may start a probe in the cluster. */
export const diagnosisWaitMs = 120_000;

/** JSON documents for a support bundle, by name: `jobs`, `pods`, `previous-log`. None may hold a Secret's value. */
export const descriptionSchema = z.record(nameSchema, z.unknown());

export type Description = z.infer<typeof descriptionSchema>;

export const diagnosisRequestSchema = z.strictObject({
  plans: z.array(nameSchema).max(maxDiagnosedPlans).default([]).describe('The plans whose needs to look at.'),
});

export const findingsSchema = z.object({ findings: diagnosisSchema });

export type Findings = z.infer<typeof findingsSchema>;

export const serverDiagnosisSchema = findingsSchema.extend({ version: z.string() });

export type ServerDiagnosis = z.infer<typeof serverDiagnosisSchema>;
