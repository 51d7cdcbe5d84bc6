import type { Range, Rows } from '@restoreproof/service-kit/state';
import { entryId, type Table } from '@restoreproof/service-kit/state';
import type { Page, PageQuery } from '@restoreproof/workflows/api';

/** How many index entries a filtered page looks at. It may come back short, with a cursor to go on from. */
const scanLimit = 20_000;

const toCursor = (position: string) => Buffer.from(position).toString('base64url');
const fromCursor = (cursor: string) => Buffer.from(cursor, 'base64url').toString();

interface Listing extends Omit<Range, 'limit'> {
  index: string;
  /** Filters by id alone, so that only the rows of the page are read. */
  matches?: ((id: string) => boolean) | undefined;
}

/** One page of a table, in the order of an index. */
export async function indexPage<Row>(
  rows: Rows,
  table: Table<Row>,
  { index, matches, ...range }: Listing,
  { limit, cursor }: PageQuery,
): Promise<Page<Row>> {
  const scanned = await rows.range(index, {
    ...resume(range, cursor),
    limit: matches ? scanLimit : limit + 1,
  });
  const entries = matches ? scanned.filter((entry) => matches(entryId(entry))) : scanned;
  const shown = entries.slice(0, limit);

  const cutShort = scanned.length === scanLimit ? scanned.at(-1) : undefined;
  const position = entries.length > limit ? shown.at(-1) : cutShort;
  return {
    items: await rows.getMany(table, shown.map(entryId)),
    nextCursor: position ? toCursor(position) : null,
  };
}

/** A cursor only ever narrows the range. */
function resume(range: Omit<Range, 'limit'>, cursor: string | undefined): Omit<Range, 'limit'> {
  if (!cursor) return range;
  const position = fromCursor(cursor);
  const { after = '', before = position, descending } = range;
  if (descending) return position <= before ? { ...range, before: position } : range;
  return position > after ? { ...range, after: position } : range;
}

/** One page of a short list, by name. */
export function namePage<Item>(items: Item[], nameOf: (item: Item) => string, query: PageQuery): Page<Item> {
  const after = query.cursor ? fromCursor(query.cursor) : '';
  const rest = items.filter((item) => nameOf(item) > after).sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const shown = rest.slice(0, query.limit);
  const last = rest.length > query.limit ? shown.at(-1) : undefined;
  return { items: shown, nextCursor: last === undefined ? null : toCursor(nameOf(last)) };
}
