import { type Dialect, type Exporter, exporters } from './exporters.ts';

export const byteOrderMark = /^\xef\xbb\xbf/;

export interface Header {
  exporter: Exporter;
  /** The dumped server as the header describes it, such as `10.11.6-MariaDB-log`. */
  server?: string;
  serverVersion?: string;
}

/** Says which exporter wrote a file, from its first bytes. */
export function readHeader(head: Buffer, dialect: Dialect): Header | undefined {
  const text = head.toString('latin1').replace(byteOrderMark, '');
  if (text.slice(0, 100).includes('\0')) return undefined;
  // Further on, such lines could be the rows of another engine's dump.
  const [opening = ''] = text.split(/^(?:CREATE TABLE|INSERT|COPY) /m, 1);

  const exporter = exporters.find(
    (candidate) =>
      candidate.dialect === dialect && candidate.header.test(opening) && (candidate.sign?.test(text) ?? true),
  );
  if (!exporter) return undefined;
  const server = exporter.server?.exec(opening)?.[1];
  return { exporter, server, serverVersion: server && versionOf(server) };
}

function versionOf(server: string): string | undefined {
  // Navicat writes 8.0.30 as 80030.
  const packed = /^(\d{1,2})(\d\d)(\d\d)\b/.exec(server);
  if (packed) return packed.slice(1).map(Number).join('.');
  // MariaDB puts 5.5.5 before its version, for the sake of old clients.
  return /\d+(\.\d+)+/.exec(server.replace('5.5.5-', ''))?.[0];
}
