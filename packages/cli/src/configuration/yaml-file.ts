// Reads a YAML file against a schema. Every error gives the file and the line.
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import type { z } from 'zod';
import { UsageError } from '../exit.ts';
import { type Path, parseWithProblems } from './schema-problems.ts';
import { readTextFile } from './text-file.ts';
import { firstMistake, keepVersionsAsWritten } from './yaml-mistakes.ts';

export const maxFileBytes = 4_000_000;
const problemsShown = 20;
/** Enough for every plan of a file to share its defaults, and too few for aliases of aliases to fill the memory. */
const maxAliasCount = 20_000;

export interface YamlDocument<Value> {
  value: Value;
  /** `plans.yaml:12`. */
  locate(path: Path): string;
}

/** For a file that holds one document. */
export async function readYamlFile<Value>(file: string, schema: z.ZodType<Value>): Promise<Value> {
  const [first, second] = await readYamlDocuments(file, schema);
  if (!first) throw new UsageError(`${file} holds no settings. Check that it was saved.`);
  if (second)
    throw new UsageError(`${second.locate([])}: A second document starts here. Merge it into the first.`);
  return first.value;
}

export async function readYamlDocuments<Value>(
  file: string,
  schema: z.ZodType<Value>,
): Promise<YamlDocument<Value>[]> {
  const text = await readTextFile(file, maxFileBytes);
  const lineCounter = new LineCounter();
  const place = (offset: number) => `${file}:${lineCounter.linePos(offset).line}`;

  const documents = [];
  for (const document of parseAllDocuments(text, {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
  })) {
    const mistake = firstMistake(document, text);
    if (mistake) throw new UsageError(`${place(mistake.offset)}: ${mistake.message}.`);
    keepVersionsAsWritten(document);

    const locate = (path: Path) => place(offsetOf(document, path));
    const input = plainValue(document, locate([]));
    if (input === null) continue;

    const result = parseWithProblems(schema, input);
    if (result.problems) {
      throw problemList(result.problems, ({ path, message }) => sentence(locate(path), path, message));
    }
    documents.push({ value: result.value, locate });
  }
  return documents;
}

function plainValue(document: Document.Parsed, place: string): unknown {
  try {
    return document.toJS({ maxAliasCount });
  } catch (error) {
    throw new UsageError(`${place}: ${(error as Error).message}. Check the anchors and merges below.`);
  }
}

export function problemList<Problem>(
  problems: Problem[],
  describe: (problem: Problem) => string = String,
): UsageError {
  const lines = problems.slice(0, problemsShown).map(describe);
  if (problems.length > lines.length) lines.push(`And ${problems.length - lines.length} more.`);
  return new UsageError(lines.join('\n'));
}

function sentence(place: string, path: Path, message: string): string {
  const where = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
  return [place, where.replace(/^\./, ''), message.replace(/(?<![.?])$/, '.')].filter(Boolean).join(': ');
}

/** Where the last step of a path is written or, if it is missing, the nearest step before it. */
function offsetOf(document: Document.Parsed, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;

  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    const marker = isSeq(node) ? node.get(step, true) : pair?.key;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return offset;
}
