import { createHash } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { backup, copyOf, lacksEngine } from './backups.ts';
import { cannotTell, fails, verify } from './verify.ts';

/** Runs all of these `[assertion, status]` pairs on one restore. */
async function expectStatuses(path, pairs) {
  const evidence = await verify(path, { assert: pairs.map(([assertion]) => assertion) });
  expect(evidence.assertions.map(({ status }, index) => [pairs[index][0], status])).toEqual(pairs);
  return evidence;
}

const sql = (query, bounds) => ({ sql: { query, ...bounds } });
const newestRow = (column, maxAge) => ({ newestRow: { table: 'orders', column, maxAge } });

for (const [engine, name] of [
  ['postgres', 'shop.dump'],
  ['mysql', 'shop.sql'],
  ['mariadb', 'shop.sql'],
  ['sqlite', 'shop.db'],
]) {
  test.skipIf(lacksEngine(engine))(`assertions on tables mean the same in ${engine}`, async () => {
    const { reason } = await expectStatuses(await backup(engine, name), [
      [{ tables: { equals: 2 } }, 'passed'],
      [{ tables: { min: 3 } }, 'failed'],
      [{ rows: { table: 'orders', min: 200, max: 200 } }, 'passed'],
      [{ rows: { table: 'orders', min: 201 } }, 'failed'],
      [{ rows: { table: 'refunds', max: 5 } }, 'failed'],
      [sql('select count(*) from orders where total < 0', { equals: 0 }), 'passed'],
      [sql('select sum(total) from orders; -- all of them', { min: 20_100 }), 'passed'],
      [sql("select 'né'", { equals: 'né' }), 'passed'],
      [sql("select ''", { equals: '' }), 'passed'],
      [sql('select 1 = 1', { equals: true }), 'passed'],
      [sql('select null', { equals: null }), 'passed'],
      [sql('select null', { max: 0 }), 'failed'],
      [sql('select total from orders where id < 0', { equals: 0 }), 'failed'],
      [sql('select count(*) from refunds', { equals: 0 }), 'failed'],
      [sql('select name from customers', { equals: 0 }), 'error'],
      [sql('select id, name from customers where id = 1', { equals: 1 }), 'error'],
      [sql('selct 1', { equals: 1 }), 'error'],
      [sql('delete from orders', { equals: 0 }), 'error'],
      [sql('select count(*) from orders', { equals: 200 }), 'passed'],
      [newestRow('created_at', '1w'), 'passed'],
      [newestRow('created_at', '1ms'), 'failed'],
      [newestRow('shipped_at', '1w'), 'failed'],
      [newestRow('total', '1w'), 'error'],
      [{ newestRow: { table: 'customers', column: 'name', maxAge: '1w' } }, 'error'],
      [{ backupAge: { max: '1w' } }, 'passed'],
      [{ restoreTime: { max: '1h' } }, 'passed'],
      [{ restoreTime: { max: '1ms' } }, 'failed'],
      [{ files: { min: 0 } }, 'error'],
    ]);
    expect(reason.code).toBe('assertion_failed');
    expect(reason.message).toContain('rows in orders: expected at least 201, found 200.');
  });
}

test.skipIf(lacksEngine('postgres'))('a name that fits several databases never passes', async () => {
  const { reason } = await expectStatuses(await backup('postgres', 'cluster.sql'), [
    [{ rows: { table: 'orders', min: 1 } }, 'error'],
    [{ rows: { table: 'orders', database: 'wiki', equals: 1 } }, 'passed'],
    [{ rows: { table: 'shop.public.orders', equals: 200 } }, 'passed'],
    [{ rows: { table: 'customers', equals: 50 } }, 'passed'],
    [sql('select count(*) from orders', { min: 1 }), 'error'],
    [sql('select count(*) from orders', { database: 'shop', equals: 200 }), 'passed'],
  ]);
  expect(reason.code).toBe('assertion_invalid');
});

describe.skipIf(lacksEngine('redis') || lacksEngine('sqlite'))('an assertion', () => {
  test('that the engine cannot evaluate leaves no verdict', async () => {
    const assert = [{ rows: { table: 'db0', equals: 200 } }, sql('select 1', { equals: 1 })];
    expect(await cannotTell(await backup('redis', 'shop.rdb'), { assert })).toMatch(
      /^assertion_invalid.*no SQL/,
    );
  });

  test("on the backup's age fails an old file", async () => {
    const path = copyOf(await backup('sqlite', 'shop.db'));
    const lastWeek = new Date(Date.now() - 7 * 86_400_000);
    utimesSync(path, lastWeek, lastWeek);
    expect(await fails(path, { assert: [{ backupAge: { max: '36h' } }] })).toMatch(
      /^assertion_failed: backup age/,
    );
  });
});

test.skipIf(lacksEngine('files'))('assertions on files', async () => {
  const sha256 = createHash('sha256').update('hello\n').digest('hex');
  await expectStatuses(await backup('files', 'site.tar'), [
    [{ files: { equals: 22 } }, 'passed'],
    [{ files: { min: 23 } }, 'failed'],
    [{ exists: { path: 'pages' } }, 'passed'],
    [{ exists: { path: '/pages/10.txt' } }, 'passed'],
    [{ exists: { path: 'it\'s "odd"; $(touch ran)\nné' } }, 'passed'],
    [{ exists: { path: 'page' } }, 'failed'],
    [{ size: { min: 350, max: 350 } }, 'passed'],
    [{ size: { path: 'pages', min: 340, max: 340 } }, 'passed'],
    [{ size: { path: 'index.html', min: '1KB' } }, 'failed'],
    [{ size: { path: 'lost', max: '1KB' } }, 'failed'],
    [{ checksum: { path: 'index.html', sha256 } }, 'passed'],
    [{ checksum: { path: 'pages/10.txt', sha256 } }, 'failed'],
    [{ checksum: { path: 'lost', sha256 } }, 'failed'],
    [{ tables: { min: 0 } }, 'error'],
  ]);
});
