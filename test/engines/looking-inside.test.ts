// `verify` for a person who holds the backup: the engine's own errors, --shell and --exec.
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { processesIn, runCommand } from '../support/processes.ts';
import { atTerminal } from '../support/terminal.ts';
import { backup, fileWith, lacksEngine, marker } from './backups.ts';

const brokenDump = `--
-- PostgreSQL database dump
--
CREATE TABLE public.customers (id integer);
INSERT INTO public.customers SELECT generate_series(1, 41);
CREATE TABLE public.orders (id integer, total integer);
COPY public.orders (id, total) FROM stdin;
1\t10
2\t${marker}
3\t30
\\.
--
-- PostgreSQL database dump complete
--
`;

describe.skipIf(lacksEngine('postgres'))('a dump that fails', () => {
  test('says why at a terminal, where the half-restored database can be queried and a query cancelled', async () => {
    const scratch = folderWith();
    const terminal = atTerminal(['verify', fileWith(brokenDump), '--shell', '--scratch', scratch]);

    await terminal.shows(`invalid input syntax for type integer: "${marker}"`);
    await terminal.shows(new RegExp(`Line 9 of the dump:\\s+2  ${marker}`));
    await terminal.shows(/FAILED.*restored=#/s);
    terminal.type("do $$ begin raise notice 'sleep%', 'ing'; perform pg_sleep(600); end $$;\n");
    await terminal.shows('sleeping');
    terminal.type('\x03');
    await terminal.shows(/canceling statement.*restored=#/s);
    terminal.type('select count(*) + 1000 from customers;\n');
    await terminal.shows('1041');
    terminal.type('\\q\n');

    expect((await terminal.ended).code).toBe(1);
    expect(readdirSync(scratch)).toEqual([]);
    await expect.poll(() => processesIn(scratch)).toEqual([]);
  });

  test("keeps its rows out of a CI job's terminal", async () => {
    const { screen } = await atTerminal(['verify', fileWith(brokenDump)], { CI: 'true' }).ended;

    expect(screen).toContain('--show-errors');
    expect(screen).not.toContain(marker);
  });

  test('says why on stderr when asked, runs --exec on what came back, and keeps both from the evidence', async () => {
    const exec = 'psql -Atc "select count(*) + 1000 from customers"';
    const flags = ['--json', '--show-errors', '--exec', exec];
    const { code, stdout, stderr } = await runCommand(['verify', fileWith(brokenDump), ...flags]);

    expect(stderr).toMatch(new RegExp(`${marker}[^]*\\n1041\\n`));
    expect(stdout).not.toContain(marker);
    expect([code, JSON.parse(stdout).reason.code]).toEqual([1, 'restore_failed']);
  });
});

test.each([
  ['sqlite', `CREATE TABLE t (a);\nINSERT INTO t VALUES (${marker});\n`],
  ['mariadb', `CREATE TABLE t (a int);\nINSERT INTO t VALUES (${marker});\n`],
])('--show-errors gives the line of a dump for %s', async (engine, dump) => {
  if (lacksEngine(engine)) return;
  const { stdout, stderr } = await runCommand([
    'verify',
    fileWith(dump),
    '--engine',
    engine,
    '--show-errors',
  ]);

  expect(stderr).toContain(`Line 2 of the dump:\n  INSERT INTO t VALUES (${marker});`);
  expect(stdout).not.toContain(marker);
});

const count = 'select count(*) from orders;';

describe.each([
  { engine: 'postgres', file: 'shop.dump', input: count, exec: `psql "$DATABASE_URL" -Atc '${count}'` },
  { engine: 'mariadb', file: 'shop.sql', input: count, exec: `mariadb -Ne '${count}'` },
  { engine: 'sqlite', file: 'shop.db', input: count, exec: `sqlite3 "$SQLITE_DATABASE" '${count}'` },
  { engine: 'redis', file: 'shop.rdb', input: 'dbsize', exec: 'redis-cli -u "$REDIS_URL" dbsize' },
  { engine: 'mariadb-backup', file: 'full.mbstream', input: count, exec: `mariadb -Ne '${count}'` },
  {
    engine: 'mongodb',
    file: 'shop.archive',
    exec: 'mongoexport --quiet --uri "$MONGODB_URI" -c orders | wc -l',
  },
  { engine: 'etcd', file: 'shop.db', exec: 'etcdctl get "" --prefix --keys-only | grep -c .' },
])('$engine', ({ engine, file, exec, input = exec }) => {
  test.skipIf(lacksEngine(engine))(
    'is reached by --exec and by --shell, with only JSON on stdout',
    async () => {
      const args = ['verify', await backup(engine, file), '--json'];

      for (const run of [
        await runCommand([...args, '--exec', exec]),
        await runCommand([...args, '--shell'], { input }),
      ]) {
        expect(run).toMatchObject({ code: 0, stderr: expect.stringMatching(/\b200\n/) });
        expect(JSON.parse(run.stdout).verdict).toBe('passed');
      }
    },
  );
});

test('says so where there is no database to look at', async () => {
  const folder = folderWith({ 'index.html': 'hello' });

  expect(await runCommand(['verify', folder, '--shell'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('nothing to look at'),
  });
  expect(await runCommand(['verify', folder, '--exec', 'true'])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining('no database to run it against'),
  });
});
