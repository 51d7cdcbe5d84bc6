import { z } from 'zod';

type JsonSchema = z.core.JSONSchema.BaseSchema;

function branchesOf(schema: JsonSchema): JsonSchema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(branchesOf) ?? [schema];
}

function keysOfAny(schemas: JsonSchema[]): JsonSchema {
  const branches = schemas.flatMap(branchesOf);
  const items = branches.flatMap((branch) => (branch.items ? [branch.items as JsonSchema] : []));
  const objects = branches.filter(({ type }) => type === 'object');
  const isClosed =
    objects.length > 0 && objects.every(({ additionalProperties }) => additionalProperties === false);

  const keys = new Set(objects.flatMap(({ properties = {} }) => Object.keys(properties)));
  const valuesOf = (key: string) =>
    objects.flatMap(({ properties }) => (properties?.[key] ? [properties[key] as JsonSchema] : []));
  const properties = Object.fromEntries([...keys].map((key) => [key, keysOfAny(valuesOf(key))]));

  return {
    ...(items.length > 0 && { items: keysOfAny(items) }),
    ...(isClosed && { properties, additionalProperties: false }),
  };
}

/**
 * A JSON Schema that refuses unknown keys at any depth, and nothing else. The branches of a union are merged, since
 * Helm would report a misspelt key once for each of them, among reasons why the other branches do not fit.
 */
export function knownKeys(schema: z.ZodType): JsonSchema {
  return keysOfAny([z.toJSONSchema(schema, { io: 'input' })]);
}
