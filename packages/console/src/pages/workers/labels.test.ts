import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLabels } from './labels.ts';

test.each(['site=fra,tier=gold', 'site=fra tier=gold', ' site = fra,  tier=gold, '])('reads %j', (text) => {
  expect(parseLabels(text)).toEqual({ site: 'fra', tier: 'gold' });
});

test.each([
  ['site', '"site" is not a label'],
  ['site=', '"site=" is not a label'],
  ['site=fra=x', '"site=fra=x" is not a label'],
  ['site=fra, site=ams', 'site is given twice'],
])('refuses %j', (text, cause) => {
  expect(() => parseLabels(text)).toThrow(cause);
});

test('reads any labels, however they are spaced', async () => {
  const name = fc.stringMatching(/^[a-z\d][\w.-]{0,8}$/);
  const separators = fc.tuple(fc.constantFrom('=', ' = ', '= '), fc.constantFrom(',', ' ', ' , ', '\n'));
  const property = fc.property(fc.dictionary(name, name), separators, (labels, [within, between]) => {
    const pairs = Object.entries(labels).map((pair) => pair.join(within));
    expect(parseLabels(pairs.join(between))).toEqual(labels);
  });
  await fc.assert(property, { seed: 20_260_101 });
});
