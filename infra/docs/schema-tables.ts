// Markdown tables of a schema's keys.
import { z } from 'zod';

type Json = z.core.JSONSchema.JSONSchema;

export function jsonSchemaOf(schema: z.ZodType): Json {
  return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
}

export function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

const code = (value: unknown) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
const choicesOf = (schema: Json) => (schema.anyOf ?? schema.oneOf) as Json[] | undefined;

function typeOf(schema: Json): string {
  const choices = choicesOf(schema);
  if (choices) return [...new Set(choices.map(typeOf))].join(' or ');
  if (schema.const !== undefined) return code(schema.const);
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items as Json)}`;
  if (schema.pattern?.includes('ms|s|m|h|d|w')) return 'duration';
  if (schema.pattern?.includes('kKMGT')) return 'size';
  if (schema.type === 'object') return schema.properties ? 'keys' : 'map';
  return String(schema.type ?? 'any').replace('string', 'text');
}

/** The keys within a value. A union's branches each get tables of their own, from `branchTables`. */
function inner(schema: Json, path: string): string[][] {
  if (schema.type === 'array') return inner(schema.items as Json, `${path}[]`);
  const objects = (choicesOf(schema) ?? [schema]).filter((choice) => choice.properties);
  return objects.length === 1 && objects[0] ? rowsOf(objects[0], `${path}.`) : [];
}

function rowsOf({ properties = {}, required = [] }: Json, prefix = ''): string[][] {
  return Object.entries(properties as Record<string, Json>).flatMap(([key, value]) => {
    const isEmpty = ['""', '[]', '{}', undefined].includes(JSON.stringify(value.default));
    const fallback = isEmpty ? '' : code(value.default);
    return [
      [
        code(prefix + key),
        typeOf(value),
        required.includes(key) ? 'required' : fallback,
        value.description ?? '',
      ],
      ...inner(value, prefix + key),
    ];
  });
}

export function keyTable(schema: z.ZodType): string {
  return table(['key', 'value', 'default', 'meaning'], rowsOf(jsonSchemaOf(schema)));
}

/** One titled table for each `type` of a union. */
export function branchTables({ options }: { options: readonly z.ZodObject[] }, key = 'type'): string {
  const titleOf = (option: z.ZodObject) => typeOf(jsonSchemaOf(option.shape[key]));
  return options.map((option) => `### ${titleOf(option)}\n\n${keyTable(option)}`).join('\n\n');
}
