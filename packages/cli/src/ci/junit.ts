import { render, type Text } from '../output/text.ts';
import type { TestCase } from './cases.ts';

/** JUnit XML, as GitLab, Jenkins and GitHub's test reporters read it. */
export function junitReport(project: string, cases: TestCase[]): string {
  const count = (result: TestCase['result']) => cases.filter((one) => one.result === result).length;
  const suite = `restoreproof.${project}`;
  const seconds = cases.reduce((sum, one) => sum + (one.seconds ?? 0), 0);
  const totals = `tests="${cases.length}" failures="${count('failed')}" errors="${count('error')}" time="${seconds.toFixed(3)}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="restoreproof" ${totals}>`,
    `  <testsuite name="${suite}" ${totals}>`,
    ...cases.flatMap((one) => testCaseLines(suite, one)),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}

function testCaseLines(suite: string, { plan, result, state, seconds = 0, problem, details }: TestCase) {
  const text = details.map(escaped).join('\n');
  const tag = result === 'failed' ? 'failure' : 'error';
  const cause = `type="${escaped(problem?.code ?? state)}" message="${escaped(problem?.message ?? state)}"`;
  return [
    `    <testcase classname="${suite}" name="${escaped(plan)}" time="${seconds.toFixed(3)}">`,
    result === 'passed'
      ? `      <system-out>${text}</system-out>`
      : `      <${tag} ${cause}>${text}</${tag}>`,
    '    </testcase>',
  ];
}

/** XML has no way to write control characters, which `render` spells out, or the two that are replaced here. */
function escaped(text: Text): string {
  return render(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
