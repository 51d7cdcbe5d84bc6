// `verify --each`, with no server.
import { expect, test } from 'vitest';
import { cut, folderOf, shop } from './backups.ts';
import { run } from './command.ts';

const tenants = () =>
  folderOf({
    'acme/1.db': shop(10),
    'Müller & Co/1.db': shop(20),
    'zeta/1.db': shop(30),
    'empty/notes.txt': 'x',
  });

test('each member gets its own evidence', async () => {
  const { code, stdout } = await run(['verify', '--each', `${tenants()}/{each}/*.db`, '--json']);

  expect(code).toBe(0);
  expect(JSON.parse(stdout).map(({ member, evidence }) => [member, evidence.facts.rows.orders])).toEqual([
    ['Müller & Co', 20],
    ['acme', 10],
    ['zeta', 30],
  ]);
});

test('one table ends with the worst, and so does the exit code', async () => {
  const folder = folderOf({
    'a-2026-03-01.db': cut(shop(2000)),
    'b-2026-03-01.db': shop(10),
    'c-2026-03-01.db': 'TAPE\0\0\x03\0',
  });
  const { code, stdout } = await run(['verify', '--each', `${folder}/{each}-*.db`, '--max-parallel', '3']);

  expect(code).toBe(1);
  expect(stdout).toMatch(/^MEMBER .*\nb +passed .*\nc +no verdict .*SQL Server.*\na +failed /);
  expect(stdout).toContain('3 members: 1 passed, 1 no verdict, 1 failed.');
});

test('a command runs against each member', async () => {
  const hasFew = 'test "$(sqlite3 "$SQLITE_DATABASE" "select count(*) from orders")" -lt 25';
  const { stdout } = await run(['verify', '--each', `${tenants()}/{each}/*.db`, '--exec', hasFew, '--json']);

  expect(JSON.parse(stdout).map(({ evidence }) => evidence.verdict)).toEqual(['passed', 'passed', 'failed']);
});

test('a pattern that matches nothing fails, and one without {each} is a mistake', async () => {
  const folder = tenants();
  expect(await run(['verify', '--each', `${folder}/{each}/*.dump`])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('There is no backup at'),
  });
  expect(await run(['verify', '--each', `${folder}/*/*.db`])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Expected {each}'),
  });
});
