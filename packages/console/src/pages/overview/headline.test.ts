import { expect, test } from 'vitest';
import { headlineOf } from './headline.ts';

const none = { failing: 0, stale: 0, unproven: 0, proven: 0 };

test('the answer is yes when every plan is proven', () => {
  expect(headlineOf({ ...none, proven: 10_000 })).toMatchObject({
    health: 'proven',
    answer: 'Yes, all 10,000 plans are proven',
  });
});

test.each(['failing', 'stale', 'unproven'])('one %s plan among thousands takes the yes away', (health) => {
  expect(headlineOf({ ...none, proven: 9999, [health]: 1 })).toMatchObject({
    health,
    answer: '1 of 10,000 plans is not proven',
  });
});

test('the worst health leads', () => {
  expect(headlineOf({ failing: 1, stale: 5, unproven: 9, proven: 0 }).health).toBe('failing');
  expect(headlineOf({ ...none, stale: 1, unproven: 9 }).health).toBe('stale');
});
