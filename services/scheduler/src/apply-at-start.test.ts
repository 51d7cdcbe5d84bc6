import { applyRequestSchema, describeFieldChange } from '@restoreproof/workflows/api';
import { configurationSchema } from '@restoreproof/workflows/schemas';
import { expect, test } from 'vitest';
import { fakeProject } from '../../../test/fakes/project.ts';
import { applyAtStart } from './apply-at-start.ts';
import { apply } from './engine/apply.ts';
import { changes } from './state/tables.ts';

const plan = (name, rest = {}) => ({ name, source: { type: 'file', path: '/backups/*' }, ...rest });

function start({ store }, ...plans) {
  const { version: _, ...file } = configurationSchema.parse({ version: 1, project: 'shop', plans });
  return applyAtStart(store, file);
}

test('a restart undoes no later apply, and an edit of the file still counts', async () => {
  const project = fakeProject();
  await start(project, plan('orders'), plan('users'));
  const later = applyRequestSchema.parse({ plans: [plan('orders', { staleAfter: '1h' })], prune: true });
  await project.store.transact('shop', (tx) => apply(tx, later));

  expect(await start(project, plan('orders'), plan('users'))).toEqual({
    differences: [],
    kept: [
      { kind: 'plan', name: 'orders', removed: false },
      { kind: 'plan', name: 'users', removed: true },
    ],
  });
  expect((await project.plan('orders')).definition.staleAfter).toBe('1h');
  expect(await project.plan('users')).toBeUndefined();

  await start(project, plan('orders', { staleAfter: '30d' }), plan('users'));
  const log = await project.store.read('shop').all(changes);
  expect(log.map(({ by, action, subject }) => `${by} ${action} ${subject}`)).toEqual([
    'up -f plan.create orders',
    'up -f plan.create users',
    'up -f plan.update orders',
  ]);
  expect(log[2].fields.map(describeFieldChange)).toEqual(['staleAfter: "1h" -> "30d"']);
});
