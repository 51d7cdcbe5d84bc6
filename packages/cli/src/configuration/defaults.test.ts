import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../../../test/support/folder.ts';
import { readConfiguration } from './configuration.ts';

const read = (content) => readConfiguration([join(folderWith({ 'plans.yaml': content }), 'plans.yaml')]);
const refusalOf = (content) =>
  read(content).catch(({ message }) => message.replaceAll(/\S*\/(?=plans)/g, ''));

const plans = `plans:
  - { name: shop, source: { type: file, path: /shop.dump } }
  - { name: wiki, source: { type: file, path: /wiki.dump }, timeout: 5m, notify: [] }
`;

test("defaults fill each plan of their document, and a plan's own key replaces one whole", async () => {
  const defaults =
    'defaults: { schedule: "0 5 * * *", timeout: 1h, notify: [oncall], workers: { site: fra } }';
  const other = 'version: 1\nplans: [{ name: other, source: { type: file, path: /other.dump } }]';
  const configuration = await read(`version: 1\n${defaults}\n${plans}---\n${other}`);

  expect(configuration.plans).toMatchObject([
    { schedule: '0 5 * * *', timeout: '1h', notify: ['oncall'], workers: { site: 'fra' } },
    { schedule: '0 5 * * *', timeout: '5m', notify: [], workers: { site: 'fra' } },
    { timeout: '2h', notify: [] },
  ]);
  expect(configuration.plans[2].schedule).toBeUndefined();
});

test('a top-level x- key may hold anything, such as anchors', async () => {
  const configuration = await read(`version: 1
x-nightly: &nightly { schedule: "0 5 * * *" }
x-note:
defaults: { <<: *nightly }
${plans}`);

  expect(configuration.plans.map(({ schedule }) => schedule)).toEqual(['0 5 * * *', '0 5 * * *']);
});

test.for([
  [`defaults: { shedule: x }\n${plans}`, /^plans.yaml:2: defaults.shedule: .* Did you mean "schedule"\?$/],
  [`defaults: { timeout: 5 }\n${plans}`, /^plans.yaml:2: defaults.timeout: [^\n]*$/],
  [`defaults: { name: shop }\n${plans}`, /^plans.yaml:2: defaults.name: Unknown key/],
  [`default: { timeout: 5m }\n${plans}`, /^plans.yaml:2: default: .* Did you mean "defaults"\?$/],
  [
    'plans: [{ name: x, source: { type: file, path: /{each}/a } }]',
    /:2: A value with \{each\} must be in quotes/,
  ],
  ['defaults: { timeout: 5m }\n', /^plans.yaml:2: defaults: .* only for the plans of their own file/],
  [`defaults: { timeout: 5m }\n${plans}  - { name: x, x-a: 1 }`, /plans.yaml:6: plans\[2\].x-a: Unknown key/],
])('a mistake is reported once, on its own line: %s', async ([document, message]) => {
  expect(await refusalOf(`version: 1\n${document}`)).toMatch(message);
});
