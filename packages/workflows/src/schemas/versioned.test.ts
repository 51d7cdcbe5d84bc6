import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { readVersioned } from './versioned.ts';

test('reading stops at the first bad item of a list', () => {
  const look = vi.fn((item) => item);
  const schema = z.object({ items: z.array(z.preprocess(look, z.string())) });

  expect(() => readVersioned(schema, { schemaVersion: 1, items: ['a', 0, 0, 0] }, 'It')).toThrow(
    /items\[1\]/,
  );
  expect(look).toHaveBeenCalledTimes(2);
});
