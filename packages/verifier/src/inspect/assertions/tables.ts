import { partsOf } from '../../engines/identifiers.ts';
import type { Contents, Table } from '../../engines/instance.ts';
import { listed } from '../../evidence.ts';
import type { Settings } from './outcome.ts';
import { countOutcome, describeBounds, type Question, Unanswerable } from './outcome.ts';

export const noSuchTable = { holds: false, actual: 'no such table' };

function tablesOf({ tables }: Contents): Table[] {
  if (!tables) throw new Unanswerable('this backup holds files, not tables');
  return tables;
}

/** Takes a key from the evidence, or the end of one. Case counts only where it tells two tables apart. */
export function findTable(contents: Contents, name: string, database: string | undefined): Table | undefined {
  const candidates = tablesOf(contents).filter(
    (table) => database === undefined || table.database === undefined || table.database === database,
  );
  const parts = partsOf(name);
  const endsWith = (path: string[], fold: (part: string) => string) =>
    parts.length > 0 &&
    parts.every((part, index) => fold(path.at(index - parts.length) ?? '') === fold(part));

  const found = [
    (table: Table) => table.key === name,
    (table: Table) => endsWith(table.path, String) || table.path.at(-1) === name,
    (table: Table) => endsWith(table.path, (part) => part.toLowerCase()),
  ]
    .map((test) => candidates.filter(test))
    .find((matches) => matches.length > 0);

  if (found && found.length > 1) {
    throw new Unanswerable(
      `the name fits several tables (${listed(
        found.map(({ key }) => key),
        5,
      )})`,
    );
  }
  return found?.[0];
}

export function tables(bounds: Settings<'tables'>): Question {
  return {
    name: 'tables',
    expected: describeBounds(bounds),
    ask: ({ contents }) => countOutcome(tablesOf(contents).length, bounds),
  };
}

export function rows({ table, database, ...bounds }: Settings<'rows'>): Question {
  return {
    name: `rows in ${database ? `${database}.` : ''}${table}`,
    expected: describeBounds(bounds),
    ask({ contents }) {
      const found = findTable(contents, table, database);
      return found ? countOutcome(found.rows, bounds) : noSuchTable;
    },
  };
}
