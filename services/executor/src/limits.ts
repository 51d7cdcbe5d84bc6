// What a worker's own configuration allows beyond a plain check, on either runtime.
import { durationSchema, type Keep, type Plan } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { z } from 'zod';
import { refuse } from './admission.ts';

export const limitsShape = {
  maxKeep: z
    .union([z.literal(0), durationSchema], { error: 'Expected a duration such as 8h, or 0' })
    .default('8h')
    .describe('The longest that a check is held, whatever its `keep` asks. With 0, none is.'),
  allowCommands: z
    .boolean()
    .default(false)
    .describe('Lets plans run their own programs here, with `command`.'),
};

export type Limits = z.infer<z.ZodObject<typeof limitsShape>>;

export function allowedKeep({ keep }: Plan, { maxKeep }: Limits): Keep | undefined {
  if (!keep || maxKeep === 0) return undefined;
  return durationMs(keep.for) > durationMs(maxKeep) ? { ...keep, for: maxKeep } : keep;
}

/** `remedy` says where this runtime's setting is. */
export function requireAllowedCommands({ assert }: Plan, { allowCommands }: Limits, remedy: string): void {
  if (allowCommands || !assert.some(({ command }) => command)) return;
  refuse('The plan has a command assertion, and this worker runs no commands.', remedy);
}
