import { z } from 'zod';
import { reasonSchema } from '../schemas/evidence.ts';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { timestampSchema } from '../schemas/quantities.ts';
import { verdictSchema } from './check.ts';
import { healthSchema } from './plan.ts';

export const reportFormatSchema = z.enum(['json', 'html', 'csv']);

export type ReportFormat = z.infer<typeof reportFormatSchema>;

export const reportTimeSchema = z.union([z.iso.date(), timestampSchema], {
  error: 'Expected a date such as 2026-03-31, or a time such as 2026-03-31T12:00:00Z',
});

export const reportQuerySchema = z.object({
  from: reportTimeSchema.optional().describe('A date in UTC, or a time. 30 days before `to` by default.'),
  to: reportTimeSchema.optional().describe('A date, which is included, or a time. Now by default.'),
  plan: nameSchema.optional(),
  format: reportFormatSchema.default('json'),
});

export type ReportQuery = z.infer<typeof reportQuerySchema>;

const reportedCheckSchema = z.object({
  id: idSchema,
  finishedAt: timestampSchema,
  verdict: verdictSchema,
  reason: reasonSchema.nullable(),
  restoreMs: z.number().nullable().describe('With fetching. Null unless the restore finished.'),
  backupAgeMs: z.number().nullable().describe('At the verdict.'),
});

export type ReportedCheck = z.infer<typeof reportedCheckSchema>;

const figuresSchema = z.object({
  targetMs: z.number().nullable().describe("The plan's assertion, as it was last in the period."),
  medianMs: z.number().nullable(),
  maxMs: z.number().nullable(),
  overTarget: z.int().describe('The checks that missed the target which they had.'),
});

export type Figures = z.infer<typeof figuresSchema>;

const gapSchema = z.object({
  from: timestampSchema,
  to: timestampSchema,
  health: healthSchema.exclude(['proven']),
});

export type Gap = z.infer<typeof gapSchema>;

const notesSchema = z.array(z.object({ text: z.string(), checks: z.int() }));

const planReportSchema = z.object({
  plan: nameSchema,
  description: z.string().nullable(),
  removed: z.boolean(),
  from: timestampSchema.describe(
    'The part of the period in which the plan existed, and its health is known.',
  ),
  to: timestampSchema,
  provenFraction: z.number().describe('How much of that time it was proven, from 0 to 1.'),
  gaps: z.array(gapSchema).describe('When it was not.'),
  verdicts: z.record(verdictSchema, z.int()),
  restoreTime: figuresSchema,
  backupAge: figuresSchema,
  repairs: notesSchema,
  notProved: notesSchema,
  checks: z.array(reportedCheckSchema).describe('Those that ended in the period, oldest first.'),
});

export type PlanReport = z.infer<typeof planReportSchema>;

export const reportSchema = z.object({
  project: nameSchema,
  from: timestampSchema.describe('No earlier than retention reaches.'),
  to: timestampSchema.describe('No later than now.'),
  createdAt: timestampSchema,
  plans: z.array(planReportSchema),
});

export type Report = z.infer<typeof reportSchema>;

/** Rounded down, so that 100 means no gap at all. */
export function provenPercent({ provenFraction }: PlanReport): number {
  return Math.floor(provenFraction * 1000) / 10;
}
