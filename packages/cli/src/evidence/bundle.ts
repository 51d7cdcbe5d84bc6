// Checks an audit bundle, as it came or unpacked into a folder.
import { createHash, type KeyObject } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { open, readdir, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import {
  type BundleStatement,
  bundleFiles,
  bundleStatementSchema,
  statementSchema,
} from '@restoreproof/workflows/api';
import { entries } from 'tar';
import { notGenuine, type Opened, openEnvelope } from './envelopes.ts';

/** More than the largest report. */
const maxFileBytes = 400_000_000;

const sha256 = (content: string | Uint8Array) => createHash('sha256').update(content).digest('hex');

export function isBundleFolder(folder: string): boolean {
  return existsSync(join(folder, bundleFiles.signature));
}

export async function isBundleFile(file: string): Promise<boolean> {
  await using handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(2));
  return buffer.equals(Buffer.of(0x1f, 0x8b));
}

export async function verifyBundle(
  path: string,
  { isFolder }: { isFolder: boolean },
  keys: KeyObject[],
): Promise<Opened<BundleStatement>> {
  const found = new Map<string, string>();
  const texts = new Map<string, string>();
  let badEvidence: string | undefined;

  try {
    for await (const [name, content] of isFolder ? filesInFolder(path) : filesInArchive(path)) {
      if (found.has(name)) return notGenuine(`It holds ${name} twice.`);
      found.set(name, sha256(content));
      const text = () => new TextDecoder().decode(content);
      if (name === bundleFiles.digests || name === bundleFiles.signature) texts.set(name, text());

      const evidence = name.startsWith('evidence/') ? openEnvelope(text(), keys, statementSchema) : undefined;
      if (evidence && !evidence.valid) badEvidence ??= `${name}: ${evidence.problem}`;
    }
  } catch (error) {
    return notGenuine(`It cannot be unpacked: ${(error as Error).message}`);
  }

  const opened = openEnvelope(texts.get(bundleFiles.signature) ?? '', keys, bundleStatementSchema);
  if (!opened.valid) return notGenuine(`${bundleFiles.signature}: ${opened.problem}`);
  if (opened.statement.subject[0]?.digest.sha256 !== found.get(bundleFiles.digests)) {
    return notGenuine(`${bundleFiles.digests} is missing, or has been changed since it was signed.`);
  }
  const problem = mismatch(texts.get(bundleFiles.digests) ?? '', found) ?? badEvidence;
  return problem ? notGenuine(problem) : opened;
}

function mismatch(digests: string, found: Map<string, string>): string | undefined {
  const unlisted = new Set(found.keys()).difference(new Set(Object.values(bundleFiles)));
  for (const line of digests.trimEnd().split('\n')) {
    const [digest, name = ''] = line.split('  ');
    if (!unlisted.delete(name)) return `${name} has been taken out.`;
    if (found.get(name) !== digest) return `${name} has been changed since it was signed.`;
  }
  const [added] = unlisted;
  return added && `${added} has been added since it was signed.`;
}

async function* filesInArchive(file: string): AsyncGenerator<[string, Uint8Array]> {
  for await (const entry of entries(createReadStream(file), { strict: true })) {
    if (entry.type === 'Directory') continue;
    if (entry.type !== 'File' || entry.size > maxFileBytes)
      throw new Error(`${entry.path} is no file of a bundle.`);
    yield [entry.path.replace(/^\.\//, ''), await entry.bytes()];
  }
}

async function* filesInFolder(folder: string): AsyncGenerator<[string, Uint8Array]> {
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (entry.isDirectory()) continue;
    const path = join(entry.parentPath, entry.name);
    if (!entry.isFile()) throw new Error(`${path} is no file of a bundle.`);
    yield [relative(folder, path), await readFile(path)];
  }
}
