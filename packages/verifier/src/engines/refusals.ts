// Files that no engine can restore, with what is wrong with each.
import { startsWith } from '../bytes.ts';
import { Problem } from '../problem.ts';
import { isToolError, strayLine } from './stray-output.ts';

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

export function refuseKnownNonBackups(head: Buffer): void {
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
