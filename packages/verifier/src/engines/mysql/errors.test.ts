import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { clientError } from './errors.ts';

test('no row reaches the text of an error', async () => {
  const errors = fc.constantFrom(
    (row) => `ERROR 1062 (23000) at line 7: Duplicate entry '${row}' for key 'name'`,
    (row) => `ERROR 1064 (42000) at line 7: You have an error in your SQL syntax near '${row}'`,
    (row) => `ERROR 1644 (45000) at line 7: ${row}`,
    (row) =>
      `-----\nINSERT INTO t VALUES ('${row}')\n-----\n\nERROR 1146 (42S02) at line 7: Table 't' doesn't exist`,
  );
  const property = fc.property(errors, fc.string(), (stderr, more) => {
    const { text, line } = clientError(stderr(`secret${more}secret`));
    expect(text).not.toContain('secret');
    expect(line).toBe(7);
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 200 });
});
