import type { ReactNode } from 'react';
import { None } from './layout.tsx';

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** `wide` takes the spare room and, like `text`, may wrap. `buttons` hides its title. */
  kind?: 'wide' | 'text' | 'number' | 'buttons';
}

interface Props<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  keyOf(row: Row, position: number): string | number;
}

/** On a phone, each row becomes a card whose cells carry their column's title. */
export function Table<Row>({ label, columns, rows, keyOf }: Props<Row>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {shown.map(({ title, kind }) => (
            <th key={title} scope="col" className={kind}>
              {kind === 'buttons' ? <span className="unseen">{title}</span> : title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, position) => (
          <tr key={keyOf(row, position)}>
            {shown.map(({ title, kind, cell }) => (
              <td key={title} data-title={title} className={kind}>
                {cell(row) ?? <None />}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
