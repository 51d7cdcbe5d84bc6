import { render, type Text, toned } from './text.ts';

/** Lines up cells. The last one is not padded, so that is the place for long text. */
export function columns(rows: Text[][], indent = ''): Text[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, render(cell).length);
  }
  const padded = (cell: Text, at: number) => [cell, ' '.repeat((widths[at] ?? 0) - render(cell).length + 2)];
  return rows.map((row) => [indent, row.slice(0, -1).map(padded), row.slice(-1)]);
}

/** A list with a heading for each column. An empty cell shows a dash. */
export function table<Item>(
  items: Item[],
  cells: Record<string, (item: Item) => Text | null | undefined>,
  whenEmpty: string,
): Text[] {
  if (items.length === 0) return [whenEmpty];
  return columns([
    Object.keys(cells).map((heading) => toned('faint', heading.toUpperCase())),
    ...items.map((item) => Object.values(cells).map((cell) => cell(item) || '-')),
  ]);
}

/** One thing's labelled values. Those that are empty are left out. */
export function details(values: Record<string, Text | null | undefined | false>): Text[] {
  const rows = Object.entries(values).flatMap(([label, value]) =>
    value ? [[toned('faint', label), value]] : [],
  );
  return columns(rows, '  ');
}

/** A titled block after a blank line, or nothing when there are no lines. */
export function section(title: string, lines: Text[]): Text[] {
  return lines.length === 0 ? [] : ['', toned('strong', title), ...lines];
}
