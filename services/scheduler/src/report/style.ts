import { html } from './markup.ts';

export const style = html`<style>
  :root { --ink: #1b2430; --faint: #566170; --rule: #d5dae1; --good: #1f7a4d; --bad: #b3261e; --warning: #d99100; }
  * { box-sizing: border-box; print-color-adjust: exact; }
  body { max-width: 58rem; margin: 2.5rem auto; padding: 0 1.25rem; color: var(--ink); background: #fff;
    font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
  h1 { margin: 0; font-size: 1.7rem; }
  h2 { margin: 0; font-size: 1.2rem; }
  h3 { margin: 1.2rem 0 0.2rem; font-size: 0.9rem; }
  h2, h3, thead { break-after: avoid; }
  p, ul { margin: 0.3rem 0; }
  ul { padding-left: 1.2rem; }
  a { color: inherit; }
  h2, p, li, .text { overflow-wrap: anywhere; }
  section, footer { margin-top: 2rem; padding-top: 1.2rem; border-top: 2px solid var(--ink); }
  section, section header, footer, .charts, tr, li { break-inside: avoid; }
  table { width: 100%; border-collapse: collapse; }
  th, td { padding: 0.35rem 0.8rem 0.35rem 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top; }
  thead th { color: var(--faint); font-size: 0.75rem; vertical-align: bottom; }
  .number { text-align: right; }
  td.number, time, code { white-space: nowrap; }
  .faint { color: var(--faint); }
  .lead { margin: 1.2rem 0; font-size: 1.1rem; }
  .over { color: var(--bad); font-weight: 600; }
  .charts { display: grid; grid-template-columns: 1fr 1fr; gap: 1.5rem; }
  .strip { width: 100%; min-width: 8rem; height: 14px; vertical-align: middle; outline: 1px solid var(--rule); }
  .legend { display: flex; gap: 1rem; }
  .key { width: 10px; height: 10px; margin-right: 0.3rem; outline: 1px solid var(--rule); }
  .unknown { fill: none; }
  .proven { fill: #8fcfae; } .unproven { fill: #9aa3ae; } .stale { fill: var(--warning); } .failing { fill: var(--bad); }
  .chart { width: 100%; } .chart text { fill: var(--faint); font-size: 10px; }
  .grid { stroke: var(--rule); } .target { stroke: var(--ink); stroke-dasharray: 4 3; }
  .mark { stroke: var(--warning); stroke-width: 1.6; stroke-linecap: round; }
  .mark.passed { stroke: var(--good); stroke-width: 5; } .mark.failed { stroke: var(--bad); }
  @page { margin: 16mm; @bottom-right { content: counter(page) " of " counter(pages); font: 10px system-ui, sans-serif; } }
  @media screen { body { min-width: 48rem; } }
  @media print { body { margin: 0; padding: 0; font-size: 11px; } html { font-size: 13px; } }
</style>`;
