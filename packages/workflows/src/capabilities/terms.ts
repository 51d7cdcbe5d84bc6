// A term names one thing that a plan can say: a key (`assert.rows.min`), a kind (`source.s3`, and under it
// `source.s3.region`) or a choice (`engine=postgres`).
import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const below = (path: string, name: string) => (path ? `${path}.${name}` : name);

/** Every term that a schema accepts. */
export function termsOfSchema(schema: z.ZodType): Set<string> {
  return new Set(accepted(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), ''));
}

function* accepted(schema: JsonSchema, path: string): Iterable<string> {
  for (const choice of schema.enum ?? [schema.const]) {
    if (typeof choice === 'string') yield `${path}=${choice}`;
  }
  for (const part of [schema.anyOf, schema.oneOf, schema.allOf, schema.items].flat()) {
    if (typeof part === 'object') yield* accepted(part, path);
  }

  const { type, ...others } = schema.properties ?? {};
  const kind = typeof type === 'object' ? type.const : undefined;
  const owner = typeof kind === 'string' ? below(path, kind) : path;
  if (owner !== path) yield owner;

  for (const [key, value] of Object.entries(kind ? others : (schema.properties ?? {}))) {
    yield below(owner, key);
    if (typeof value === 'object') yield* accepted(value, below(owner, key));
  }
}

/** The terms among `known` that a value uses. Its other keys and texts, such as labels, are the user's own. */
export function* termsUsed(value: unknown, known: Set<string>, path = ''): Iterable<string> {
  if (typeof value === 'string' && known.has(`${path}=${value}`)) yield `${path}=${value}`;
  if (typeof value !== 'object' || value === null) return;

  if (Array.isArray(value)) {
    for (const item of value) yield* termsUsed(item, known, path);
    return;
  }

  const kind = 'type' in value ? below(path, String(value.type)) : '';
  const owner = known.has(kind) ? kind : path;
  if (owner !== path) yield owner;

  for (const [key, part] of Object.entries(value)) {
    const term = below(owner, key);
    if (part === undefined || !known.has(term)) continue;
    yield term;
    yield* termsUsed(part, known, term);
  }
}
