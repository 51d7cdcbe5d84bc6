export interface Header {
  /** Of the server that was dumped, whichever client dumped it. */
  flavour?: 'mysql' | 'mariadb';
  serverVersion?: string;
  database?: string;
  /** What the tool that wrote this header writes last. */
  footer?: RegExp;
}

export const byteOrderMark = /^\xef\xbb\xbf/;
export const dumpHeader = /^-- (MySQL|MariaDB) dump \d/m;
export const sandboxLine = /^\/\*M?!999999\\- enable the sandbox mode \*\//m;

const savesCharacterSet = /^\/\*!40101 SET @OLD_CHARACTER_SET_CLIENT=/m;

export function readHeader(head: Buffer): Header {
  const whole = head.toString('latin1').replace(byteOrderMark, '');
  if (whole.slice(0, 100).includes('\0')) return {};
  // Further on, such lines could be the rows of another engine's dump.
  const text = whole.slice(0, whole.search(/^(CREATE|INSERT|COPY) |$(?![\s\S])/m));

  const tool = dumpHeader.exec(text)?.[1];
  if (!tool && !savesCharacterSet.test(text) && !sandboxLine.test(text)) return {};

  const server = /^-- Server version:?\s+(?:5\.5\.5-)?(\S+)/m.exec(text)?.[1];
  const isMariadb = server
    ? /mariadb/i.test(server)
    : tool === 'MariaDB' || /^\/\*M?!(999999|1\d{5})/m.test(text);
  const database = /^-- Host: .*Database: (.+?)\r?$/m.exec(text)?.[1];
  // Without comments, a dump still ends by putting back the settings that it saved.
  const restoresSettings = savesCharacterSet.test(text) ? /=@OLD_CHARACTER_SET_CLIENT/ : undefined;
  return {
    flavour: isMariadb ? 'mariadb' : 'mysql',
    serverVersion: server && /^[\d.]+/.exec(server)?.[0],
    database: database && Buffer.from(database, 'latin1').toString(),
    footer: tool ? /^-- Dump completed/ : restoresSettings,
  };
}
