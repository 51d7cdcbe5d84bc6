export function quoteIdentifier(name: string, quote = '"'): string {
  return quote + name.replaceAll(quote, quote + quote) + quote;
}

export function quoteLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** For engines that keep the case of an unquoted name. */
export function keyOf(path: string[]): string {
  return path.map((name) => (/^[A-Za-z_]\w*$/.test(name) ? name : quoteIdentifier(name))).join('.');
}

/** The parts of a dotted name as a user writes it: `shop."Order items"`. */
export function partsOf(name: string): string[] {
  const parts = name.match(/"(?:[^"]|"")*"|`(?:[^`]|``)*`|[^.]+/g) ?? [];
  return parts.map((part) => {
    const quote = /^(["`]).*\1$/s.exec(part)?.[1];
    return quote ? part.slice(1, -1).replaceAll(quote + quote, quote) : part;
  });
}
