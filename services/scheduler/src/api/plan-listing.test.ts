import { expect, test, vi } from 'vitest';
import { fakeProject } from '../../../../test/fakes/project.ts';
import { listPlans } from './plan-listing.ts';

const names = Array.from({ length: 50 }, (_, number) => `plan-${String(number).padStart(2, '0')}`);

async function rowsWithPlans() {
  const project = fakeProject();
  await project.apply(...names.map((name) => ({ name })));
  return project.store.read('shop');
}

test.for([{}, { search: 'plan' }, { members: 'false' }])(
  'the pages of %j hold every plan once',
  async (query) => {
    const rows = await rowsWithPlans();
    const listed = [];
    for (let cursor = ''; cursor !== null; ) {
      const [page, totals] = await listPlans(rows, { ...query, limit: 20, cursor });
      expect(totals.unproven).toBe(50);
      listed.push(...page.items.map(({ definition }) => definition.name));
      cursor = page.nextCursor;
    }
    expect(listed).toEqual(names);
  },
);

test('a page of the whole list reads no more of the index than it shows', async () => {
  const rows = await rowsWithPlans();
  const range = vi.spyOn(rows, 'range');
  await listPlans(rows, { limit: 20 });
  expect(range.mock.settledResults.flatMap(({ value }) => value)).toHaveLength(21);
});
