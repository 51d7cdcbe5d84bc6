// Turns zod's issues into sentences for someone who is looking at a YAML file.
import leven from 'leven';
import { z } from 'zod';

export type Path = PropertyKey[];

export interface Problem {
  path: Path;
  message: string;
}

const typeWords: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'keys with values',
  record: 'keys with values',
};

export function parseWithProblems<Value>(
  schema: z.ZodType<Value>,
  input: unknown,
): { value: Value; problems?: undefined } | { problems: Problem[] } {
  // A finished issue no longer knows its schema, but it keeps its list of unknown keys.
  const knownKeys = new Map<string[], string[]>();
  const { data, error } = schema.safeParse(input, {
    error(issue) {
      if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
        knownKeys.set(issue.keys, Object.keys(issue.inst.shape));
      }
      return messageOf(issue);
    },
  });
  if (!error) return { value: data };

  function problemsOf(issue: z.core.$ZodIssue, parent: Path): Problem[] {
    const path = [...parent, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      const known = knownKeys.get(issue.keys) ?? [];
      return issue.keys.map((key) => ({ path: [...path, key], message: unknownKey(key, known) }));
    }
    if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => problemsOf(inner, path));

    const meant = issue.code === 'invalid_union' ? closestBranch(issue.errors) : undefined;
    return meant?.flatMap((inner) => problemsOf(inner, path)) ?? [{ path, message: issue.message }];
  }
  return { problems: error.issues.flatMap((issue) => problemsOf(issue, [])) };
}

/** Of a union's alternatives, the first whose outline fits the value. */
function closestBranch(branches: z.core.$ZodIssue[][]): z.core.$ZodIssue[] | undefined {
  // Where a keyword would do too, only the union's own message names it.
  const [first, second] = branches.map(([issue]) => issue?.code);
  if (first === 'invalid_value' && second === 'invalid_format') return undefined;

  const isOtherKind = ({ code, path }: z.core.$ZodIssue) =>
    path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
  const fitting = branches.filter((issues) => !issues.some(isOtherKind));
  return fitting.sort((a, b) => a.length - b.length)[0];
}

function unknownKey(key: string, known: string[]): string {
  // `{ min: 20,000 }` and `{ min:20 }` are valid YAML, with the keys `0` and `min:20`.
  if (/^\d+$/.test(key)) return 'Unknown key. Write a number without commas';
  if (key.includes(':')) return 'Unknown key. Put a space after the colon';

  const distance = (candidate: string) => leven(key.toLowerCase(), candidate.toLowerCase());
  const [nearest] = known.toSorted((a, b) => distance(a) - distance(b));
  if (nearest === undefined) return 'Unknown key. Remove it';
  if (distance(nearest) <= Math.max(2, key.length / 3)) return `Unknown key. Did you mean "${nearest}"?`;
  return `Unknown key. The nearest is "${nearest}"; the keys here are ${known.join(', ')}`;
}

/** Used where the schema has no words of its own. */
function messageOf(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  if (input === undefined) return 'This key is required. Add it';
  if (input === null) return 'This has no value. Give it one, or remove the line';

  if (issue.code === 'invalid_value') return `Expected one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_union' && Array.isArray(issue.options)) {
    return `Expected one of ${issue.options.join(', ')}`;
  }
  if (issue.code !== 'invalid_type') return undefined;

  const expected = `Expected ${typeWords[issue.expected] ?? issue.expected}`;
  if (issue.expected === 'string' && typeof input !== 'object') return `${expected}. Put the value in quotes`;
  if (issue.expected === 'number' && typeof input === 'string')
    return `${expected}, with no quotes, unit or separator`;
  if (issue.expected === 'array') return `${expected}. Start each item with a dash, or write [one, another]`;
  return `${expected}, but found ${typeWords[Array.isArray(input) ? 'array' : typeof input] ?? 'something else'}`;
}
