import { type Header, readHeader } from '../exporters/header.ts';

export interface Origin extends Header {
  /** Of the server that was dumped, whichever client dumped it. */
  flavour: 'mysql' | 'mariadb';
}

/** For a header that names no server: what only MariaDB and its tools write. */
const mariadbSigns = /^-- MariaDB dump |^\/\*M?!(999999|1\d{5})|_uca1400_| DEFAULT current_timestamp\(\)/m;

export function readOrigin(head: Buffer): Origin | undefined {
  const header = readHeader(head, 'mysql');
  if (!header) return undefined;
  const { server, serverVersion = '' } = header;
  // Some tools call every server MySQL, which has no versions from 10 to 19.
  const isMariadb = server
    ? /mariadb/i.test(server) || /^1\d\./.test(serverVersion)
    : mariadbSigns.test(head.toString('latin1'));
  return { ...header, flavour: isMariadb ? 'mariadb' : 'mysql' };
}

export function isDump(format: string): boolean {
  return /-(dump|script)$/.test(format);
}
