import { posix } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameMatcher } from './plan-selector.ts';

const textOf = (characters: string) =>
  fc.string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 8 });

test('a glob selects the names that a shell would', async () => {
  const names = textOf('a1.-').filter((name) => !name.startsWith('.'));
  await fc.assert(
    fc.property(names, textOf('a1.-**?'), (name, glob) => {
      expect(nameMatcher([glob])(name)).toBe(posix.matchesGlob(name, glob));
    }),
    { numRuns: 3000 },
  );
});

test('a glob that would backtrack for years gets its answer', () => {
  expect(nameMatcher([`${'*a'.repeat(30)}*b`])('a'.repeat(63))).toBe(false);
});
