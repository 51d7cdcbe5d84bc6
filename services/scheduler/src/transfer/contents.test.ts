import * as sharedState from '@restoreproof/service-kit/state';
import { expect, test } from 'vitest';
import * as schedulerTables from '../state/tables.ts';
import { projectContents, serverContents } from './contents.ts';

test('an export holds every table but those of work in flight', () => {
  const tables = [sharedState, schedulerTables].flatMap(Object.values).filter((value) => value.schema);
  const exported = [...serverContents, ...projectContents].map(({ table }) => table.name);

  const leftOut = tables.map(({ name }) => name).filter((name) => !exported.includes(name));
  expect([...new Set(leftOut)].sort()).toEqual([
    'channel-variables',
    'idempotency-keys',
    'lanes',
    'markers',
    'member-batches',
    'outbox',
    'questions',
    'sign-ins',
  ]);
});
