import type { EngineName } from '@restoreproof/workflows/schemas';
import { startsWith } from '../bytes.ts';
import type { Engine } from '../engines/engine.ts';
import { engineNamed, engines } from '../engines/registry.ts';
import { isToolError, strayLine } from '../engines/stray-output.ts';
import { Problem } from '../problem.ts';
import { isWrapped } from './unwrap.ts';

export interface Recognised {
  engine: Engine;
  format: string;
}

const unsupportedFormats = {
  'a zip archive': 'PK\x03\x04',
  'a 7z archive': '7z\xbc\xaf',
  'compressed with lz4': '\x04\x22\x4d\x18',
  'compressed with lzop': '\x89LZO',
  'encrypted with openssl': 'Salted__',
  'a MongoDB archive': '\x6d\xe2\x99\x81',
  'an xbstream archive': 'XBSTCK01',
  "Redis's append-only file": '*2\r\n$6\r\nSELECT',
  'a SQL Server backup': 'TAPE',
};

export function recogniseByContent(head: Buffer): Recognised | undefined {
  for (const engine of engines) {
    const format = engine.recognise(head);
    if (format) return { engine, format };
  }
  return undefined;
}

/** Says what a file is, or throws with what is wrong with it. */
export function recognise(head: Buffer, engineName: EngineName | undefined): Recognised {
  const named = engineName && engineNamed(engineName);
  const found = recogniseByContent(head);
  if (found) return named ? reconcile(found, named) : found;

  refuseKnownNonBackups(head);
  const text = head.toString('latin1');
  const isScript =
    !text.slice(0, 512).includes('\0') &&
    /^\s*(--|\/\*|(create|insert|drop|set|copy|begin|use)\s)/im.test(text);
  if (isScript && named?.scriptFormat) return { engine: named, format: named.scriptFormat };
  if (isScript && !named) {
    throw new Problem(
      'engine_unknown',
      'The backup is SQL without a header that says which engine it is for.',
    );
  }
  throw new Problem(
    'backup_unrecognised',
    `The file does not start like ${named ? `a backup for ${named.name}` : 'any backup that Restoreproof knows'}.`,
  );
}

function reconcile(found: Recognised, named: Engine): Recognised {
  if (found.engine === named) return found;
  if (named.family && named.family === found.engine.family) return { engine: named, format: found.format };
  throw new Problem(
    'engine_unknown',
    `The engine is given as ${named.name}, and this is a backup for ${found.engine.name}.`,
  );
}

function refuseKnownNonBackups(head: Buffer): void {
  const text = head.toString('latin1');
  if (text.trim() === '') {
    throw new Problem(
      'backup_empty',
      'The backup is empty.',
      'Check that the backup job stops when its dump tool fails: use `set -o pipefail`.',
    );
  }
  if (isUtf16(head)) {
    throw new Problem(
      'restore_failed',
      'The backup is UTF-16 text, which no database client loads. PowerShell writes this for `>`, and may garble the data.',
      'Have the dump tool write the file itself: pg_dump --file, or mysqldump --result-file.',
    );
  }
  if (text.split('\n', 20).some(isToolError)) {
    throw new Problem('backup_unrecognised', "The file holds the dump tool's error message, and no dump.");
  }
  if (strayLine.test(text) && text.includes('\0')) {
    throw new Problem(
      'backup_corrupt',
      "The backup is binary, and starts with messages from the dump tool's stderr.",
      'Remove 2>&1 from the backup job, and -t from docker exec or kubectl exec. Then take a new backup.',
    );
  }
  refuseUnsupported(head);
}

export function refuseUnsupported(head: Buffer): void {
  for (const [description, magic] of Object.entries(unsupportedFormats)) {
    if (startsWith(head, magic)) throw new Problem('format_unsupported', `The backup is ${description}.`);
  }
}

function isUtf16(head: Buffer): boolean {
  return /^(fffe|feff|([2-7].00|0[ad]00){4})/.test(head.toString('hex', 0, 8));
}

/** For the only file in an archive: whether it is a backup gone wrong, and so must not pass as an ordinary file. */
export function isDamagedBackup(head: Buffer): boolean {
  const text = head.toString('latin1');
  return text.trim() === '' || isWrapped(head) || text.split('\n', 20).some(isToolError);
}
