// What a document says once for all its plans.
import { planDefaultsSchema } from '@restoreproof/workflows/schemas';
import { z } from 'zod';

const isMap = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The defaults are checked first, so that a mistake in them is reported once, and on its own line. */
const outlineSchema = z
  .looseObject({ defaults: planDefaultsSchema.optional() })
  .refine(({ defaults, plans }) => !defaults || plans !== undefined, {
    path: ['defaults'],
    error:
      'Defaults hold only for the plans of their own file, and this one has none. Move them to the plans',
  });

/** Gives `schema` the document without its `x-` keys, and with the defaults in each plan that lacks them. */
export function withDefaults<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return outlineSchema
    .transform(({ defaults, ...document }): unknown => {
      const own = Object.fromEntries(Object.entries(document).filter(([key]) => !key.startsWith('x-')));
      if (!defaults || !Array.isArray(own.plans)) return own;
      return { ...own, plans: own.plans.map((plan) => (isMap(plan) ? { ...defaults, ...plan } : plan)) };
    })
    .pipe(schema);
}
