// Mistakes that people make in YAML, which the parser either misreads in silence or names in its own jargon.
import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';

export interface Mistake {
  offset: number;
  message: string;
}

const invisibleSpace =
  'This line has a no-break or invisible space, as text copied from a page often does. Retype it';
const curlyQuotes = 'This line has curly quotes. Use straight ones';
const leadingStar = 'A value that starts with * must be in quotes, unless it refers to an &anchor above it';

const oddSpaceAtEdge = /^[^\S \t\n]|^\u200B|[^\S \t\n]$|\u200B$/;

/** By what the faulty line looks like. */
const lineHints: [RegExp, string][] = [
  [/^```/, 'This is a Markdown fence. Remove it, and the one that closes it'],
  [/^(<{7}|={7}|>{7})/, 'This is left from a merge conflict. Resolve it'],
  [/[^\S \t]|\u200B/, invisibleSpace],
  [/^ *\t/, 'This line is indented with a tab. Use spaces'],
  [/: +[“‘„]/, curlyQuotes],
  [/: +\*/, leadingStar],
  [/: +[^\s"']*\{each\}/, 'A value with {each} must be in quotes'],
];

const codeHints: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY:
    'Check the indentation here and below, and put quotes around a value that holds ": "',
  MULTILINE_IMPLICIT_KEY: 'Expected "key: value", with a space after the colon',
  BAD_DQ_ESCAPE: 'A backslash starts an escape inside double quotes. Use single quotes',
  TAG_RESOLVE_FAILED: 'A value that starts with ! must be in quotes',
};

export function firstMistake(document: Document.Parsed, text: string): Mistake | undefined {
  const [error] = [...document.errors, ...document.warnings];
  return error ? explain(error, text) : misreading(document);
}

function explain({ pos: [offset], code, message }: YAMLError, text: string): Mistake {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const hint = lineHints.find(([pattern]) => pattern.test(line))?.[1] ?? codeHints[code];
  return { offset, message: hint ?? `${message}. Check the indentation, quotes and brackets here and above` };
}

/** Valid YAML that does not mean what its writer meant. */
function misreading(document: Document.Parsed): Mistake | undefined {
  const anchors = new Set<string | undefined>();
  let mistake: Mistake | undefined;

  visit(document, {
    Node(role, node) {
      anchors.add(node.anchor);
      const repeated = isMap(node) ? repeatedKey(node) : undefined;
      let message = repeated && 'This key is given twice. Remove one, or start a new item with a dash';
      if (isAlias(node) && !anchors.has(node.source)) message = leadingStar;
      if (isScalar(node) && node.type === 'PLAIN') message = unquotedMistake(node, role === 'key');
      if (isCollection(node) && role === 'key')
        message = 'This looks like a template, {{ ... }}. Render it first';
      if (!message) return undefined;

      mistake = { offset: (repeated ?? node).range?.[0] ?? 0, message };
      return visit.BREAK;
    },
  });
  return mistake;
}

/** The parser's own search takes quadratic time, which is minutes for a large file that is no configuration. */
function repeatedKey({ items }: YAMLMap): Scalar | undefined {
  const seen = new Set<string>();
  for (const { key } of items) {
    // A merge key, `<<`, is a symbol and may be repeated.
    if (!isScalar(key) || typeof key.value === 'symbol') continue;
    if (seen.has(String(key.value))) return key;
    seen.add(String(key.value));
  }
  return undefined;
}

function numberMistake(value: number, written: string): string | undefined {
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return 'This number is too large to be read exactly. Put it in quotes';
  }
  // A fraction needs no zero at its end, so this dot most likely groups thousands.
  if (/^-?[1-9]\d{0,2}\.\d\d0$/.test(written)) {
    return `${written} would be read as ${value}. Write ${written.replace('.', '')} or ${value}`;
  }
  if (/^0\d+$/.test(written)) return `${written} would be read as ${value}. Write that, or put it in quotes`;
  return undefined;
}

function unquotedMistake({ value, source = '' }: Scalar, isKey: boolean): string | undefined {
  if (typeof value === 'number' && !isKey) return numberMistake(value, source);
  if (typeof value !== 'string') return undefined;
  if (/^[“‘„]/.test(value)) return curlyQuotes;
  return oddSpaceAtEdge.test(value) ? invisibleSpace : undefined;
}

/** As a number, `engineVersion: 8.0` would become 8, and select the newest 8.x. */
export function keepVersionsAsWritten(document: Document.Parsed): void {
  visit(document, {
    Pair(_, { key, value }) {
      const isVersion = isScalar(key) && String(key.value).endsWith('Version');
      if (isVersion && isScalar(value) && value.source?.includes('.')) value.value = value.source;
    },
  });
}
