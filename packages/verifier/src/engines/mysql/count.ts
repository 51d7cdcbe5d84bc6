import { keyOf, quoteIdentifier } from '../identifiers.ts';
import type { Contents } from '../instance.ts';
import type { Client } from './client.ts';

function quoted(...path: string[]): string {
  return path.map((name) => quoteIdentifier(name, '`')).join('.');
}

async function countRows(server: Client, paths: string[][]): Promise<(readonly [string[], number])[]> {
  const counts = await server.query(
    paths.map((path) => `SELECT COUNT(*) FROM ${quoted(...path)};`).join('\n'),
  );
  return paths.map((path, index) => [path, Number(counts[index]?.[0])]);
}

export async function count(server: Client, paths: string[][], jobs = 1): Promise<Contents> {
  const shares = Map.groupBy(paths, (_, index) => index % jobs).values();
  const counts = new Map((await Promise.all(shares.map((share) => countRows(server, share)))).flat());
  const tables = paths.map((path) => ({
    key: keyOf(path),
    path,
    database: path[0],
    rows: Number(counts.get(path)),
  }));
  const run = (query: string, database: string | undefined) =>
    server.query(
      `SET time_zone = '+00:00'; SET SESSION TRANSACTION READ ONLY;\n${query}`,
      database,
      64 * 1024,
    );
  return {
    tables,
    queries: {
      language: 'sql',
      databases: [...new Set(tables.flatMap(({ database }) => database ?? []))],
      run,
    },
    newest: async ({ path, database }, column) =>
      (await run(`SELECT MAX(${quoted(column)}) FROM ${quoted(...path)}`, database))[0]?.[0],
  };
}
