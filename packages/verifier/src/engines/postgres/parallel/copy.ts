// What it takes to load COPY's rows on several connections.
import { Connection } from '../../parallel/connection.ts';
import { psqlOptions } from '../queries.ts';
import type { Server } from '../server.ts';

export function connect(server: Server, environment: Record<string, string>, session: string[]): Connection {
  // Unless it is quiet, psql says how many rows a COPY has loaded.
  const psql = server.startClient('psql', [...psqlOptions, '--set=QUIET=off', '--file=-'], environment);
  return new Connection(psql, { session, printing: (mark) => `\n\\qecho ${mark}\n` });
}

export function copiedIn(output: string[]): number {
  return Number(output.findLast((line) => /^COPY \d+$/.test(line))?.slice('COPY '.length));
}

/** Where a row starts, or -1. A backslash before a line break would make that a part of its row. */
export function nextRowIn(bytes: Buffer): number {
  let lineBreak = bytes.indexOf('\n', 1);
  while (lineBreak !== -1 && bytes[lineBreak - 1] === 0x5c) lineBreak = bytes.indexOf('\n', lineBreak + 1);
  return lineBreak === -1 ? -1 : lineBreak + 1;
}
