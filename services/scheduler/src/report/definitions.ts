import type { PlanReport } from '@restoreproof/workflows/api';
import type { Plan } from '@restoreproof/workflows/schemas';
import { formatTime } from '@restoreproof/workflows/wording';
import { html, type Markup } from './markup.ts';

/** `rows: table orders, min 20000`. */
function inWords(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return value.map(inWords).join(', ');
  return Object.entries(value)
    .map(([key, part]) => `${key}${typeof part === 'object' ? ':' : ''} ${inWords(part)}`)
    .join(', ');
}

function cellsOf({ source, assert, staleAfter = 'the default' }: Plan): Markup {
  const assertions = assert.map((assertion) => html`<div>${inWords(assertion)}</div>`);
  return html`<td class="text">${inWords(source)}</td><td class="text">${assertions.length > 0 ? assertions : 'none'}</td><td>${staleAfter}</td>`;
}

/** What "proven" meant for this plan, with a row for each time that this changed. */
export function definitionsSection({ definitions }: PlanReport): Markup | false {
  const rows = definitions
    .map(({ from, definition }) => ({ from, cells: cellsOf(definition) }))
    .filter(({ cells }, position, all) => cells.text !== all[position - 1]?.cells.text)
    .map(
      ({ from, cells }) =>
        html`<tr><td><time datetime="${from}">${formatTime(from)}</time></td>${cells}</tr>`,
    );
  return (
    rows.length > 0 &&
    html`<h3>What was checked</h3>
    <table><thead><tr><th>From</th><th>Source</th><th>Assertions</th><th>Stale after</th></tr></thead><tbody>${rows}</tbody></table>`
  );
}
