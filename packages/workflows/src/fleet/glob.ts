const wildcard = /\*+|\?|\[[!^]?\]?[^\]]*\]|\{[^{}]*,[^{}]*\}/g;

export function hasWildcard(glob: string): boolean {
  return glob.search(wildcard) !== -1;
}

/** Tests whole names, for a glob without slashes. */
export function globMatcher(glob: string): (name: string) => boolean {
  if (!hasWildcard(glob)) return (name) => name === glob;
  const expression = new RegExp(`^${expressionOf(glob)}$`, 's');
  return (name) => expression.test(name);
}

/** A glob that stands for this text. No brace or backslash can be quoted in one, and no slash may add a level. */
export function quoteGlob(text: string): string {
  return text.replace(/[*?[{\\/]|(?<=[@+!])\(/g, (special) =>
    '{\\/'.includes(special) ? '?' : `[${special}]`,
  );
}

function expressionOf(glob: string): string {
  const wildcards = glob.match(wildcard) ?? [];
  return glob
    .split(wildcard)
    .map((text, at) => RegExp.escape(text) + translate(wildcards[at] ?? ''))
    .join('');
}

function translate(token: string): string {
  const inner = token.slice(1, -1);
  switch (token[0]) {
    case '*':
      return '.*';
    case '?':
      return '.';
    case '[':
      return `[${inner.replace(/^!/, '^').replace(/[\\\]]/g, '\\$&')}]`;
    case '{':
      return `(?:${inner.split(',').map(expressionOf).join('|')})`;
    default:
      return '';
  }
}
