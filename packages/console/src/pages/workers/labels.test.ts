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
