// Reads a dump once, before anything runs. mysqldump escapes line breaks in rows, so a line's start is never data.
import { createReadStream } from 'node:fs';
import { readHead } from '../../bytes.ts';
import type { Notes } from '../../evidence.ts';
import { Problem } from '../../problem.ts';
import { freeSpentBuffers } from '../../spent-buffers.ts';
import type { Edit } from '../edits.ts';
import { noFooterNote } from '../scripts.ts';
import { isToolError, noteStrayLine, strayLine } from '../stray-output.ts';
import { byteOrderMark, dumpHeader, type Header, readHeader, sandboxLine } from './header.ts';

export interface Dump extends Header {
  madeAt?: number;
  /** Accounts as SQL, such as `app`@`%`. */
  definers: Set<string>;
  /** It holds the server's own accounts. */
  hasSystemTables: boolean;
  createsDatabase: boolean;
  storageEngines: Set<string>;
  edits: Edit[];
}

interface Line {
  /** Its first bytes, read as Latin-1. */
  text: string;
  number: number;
  start: number;
  end: number;
}

const maxText = 512;

/** Skips the lines that hold rows, which are nearly all of a dump. */
async function* linesOf(path: string, wanted: (line: Line) => boolean): AsyncIterable<Line> {
  let line = { text: '', number: 1, start: 0, end: 0 };
  let offset = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 256 * 1024 }) as AsyncIterable<Buffer>) {
    for (let from = 0; from < chunk.length; ) {
      const lineBreak = chunk.indexOf(10, from);
      const to = lineBreak === -1 ? chunk.length : lineBreak;
      line.text += chunk.toString('latin1', from, Math.min(to, from + maxText - line.text.length));
      line.end = offset + to;
      from = to + 1;
      if (lineBreak === -1) break;
      if (wanted(line)) yield line;
      line = { text: '', number: line.number + 1, start: offset + from, end: offset + from };
    }
    offset += chunk.length;
    freeSpentBuffers(chunk.length);
  }
  if (wanted(line)) yield line;
}

export async function lineAt(path: string, number: number): Promise<string> {
  for await (const { text } of linesOf(path, (line) => line.number === number)) return text;
  return '';
}

const definer = /^(?:\/\*!\d+ |CREATE )[^']*?DEFINER=(`(?:[^`]|``)*`@`(?:[^`]|``)*`)/;

export async function readDump(path: string, notes: Notes): Promise<Dump> {
  const header = readHeader(await readHead(path));
  const dump: Dump = {
    ...header,
    definers: new Set(),
    hasSystemTables: false,
    createsDatabase: false,
    storageEngines: new Set(),
    edits: [],
  };
  const { footer } = header;
  if (!footer) notes.notProved.push(noFooterNote);

  let headers = 0;
  let footers = 0;
  let inRoutine = false;
  for await (const line of linesOf(path, ({ text }) => text !== '' && !/^(\(|INSERT )/.test(text))) {
    const { number, start, end } = line;
    const text = line.text.replace(byteOrderMark, '');
    if (text.startsWith('DELIMITER ')) inRoutine = text.trim() !== 'DELIMITER ;';
    const account = definer.exec(text)?.[1];
    if (account) dump.definers.add(Buffer.from(account, 'latin1').toString());
    if (inRoutine) continue;

    // A script that people wrote may have any text in a string of several lines.
    const mayBeStray = footer !== undefined || isToolError(text) || number < 5;
    if (mayBeStray && strayLine.test(text)) {
      noteStrayLine(text, number, notes);
      dump.edits.push({ start, end, text: '' });
    }
    // Only recent MariaDB clients know it, and --binary-mode is stricter.
    if (sandboxLine.test(text)) dump.edits.push({ start, end, text: '' });
    if (text.startsWith('USE `mysql`;')) dump.hasSystemTables = true;
    if (text.startsWith('CREATE DATABASE ')) dump.createsDatabase = true;
    const storageEngine = /^\).* ENGINE=(\w+)/.exec(text)?.[1];
    if (storageEngine) dump.storageEngines.add(storageEngine);

    if (dumpHeader.test(text)) headers += 1;
    if (footer?.test(text)) {
      footers += 1;
      dump.madeAt ??= completionTime(text);
    }
  }

  // Jobs that append one dump to another write several headers, and each needs its footer.
  if (footer && footers < Math.max(headers, 1)) {
    throw new Problem(
      'backup_truncated',
      'The dump lacks the footer that its tool writes last, such as "Dump completed".',
    );
  }
  return dump;
}

function completionTime(footer: string): number | undefined {
  const [, date, time = ''] = / on (\S+) +([\d:]+)/.exec(footer) ?? [];
  return date ? Date.parse(`${date}T${time.padStart(8, '0')}Z`) : undefined;
}
