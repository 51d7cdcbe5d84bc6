// Speed may never change a verdict: a load on several connections must end as the stock client's does.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { runCommand } from '../support/processes.ts';
import { lacks } from '../support/requirements.ts';
import { backup, changed, fileWith, lacksEngine, loseBlock } from './backups.ts';
import { fails, verify } from './verify.ts';

const fingerprint = readFileSync(join(import.meta.dirname, 'backups/fingerprint.sh'), 'utf8');

/** What a check says, and what its server holds afterwards. */
async function outcome(engine, path, jobs, ...more) {
  const flags = [
    '--json',
    '--engine',
    engine,
    '--jobs',
    String(jobs),
    '--exec',
    `set -- ${engine}\n${fingerprint}`,
  ];
  const { stdout, stderr } = await runCommand(['verify', path, ...flags, ...more]);
  const { reason, facts, repairs, warnings, notProved, parallel } = JSON.parse(stdout);
  return { said: { reason, facts, repairs, warnings, notProved }, held: stderr, steps: parallel?.steps ?? 0 };
}

/** Gives the verdict's reason, once it is known to be the same on both roads. */
async function sameReason(engine, path) {
  const runs = [1, 4].map((jobs) =>
    verify(path, undefined, { flags: ['--engine', engine, '--jobs', String(jobs)] }),
  );
  const [stock, parallel] = await Promise.all(runs);
  expect(parallel.reason).toEqual(stock.reason);
  return stock.reason;
}

describe.for([
  ['postgres', ['postgres', 'postgres-partial'], [1, 2, 3]],
  ['mysql', ['mysql'], [1, 2]],
  ['mariadb', ['mariadb'], [1, 2]],
])('%s', ([engine, makers, seeds]) => {
  if (lacksEngine(engine)) return test.skip('needs the engine');
  const generated = (name) => backup(`generated-${engine}`, name);

  test.for(makers)(
    'every sample of %s ends as it does with --jobs 1',
    { timeout: 600_000 },
    async (maker) => {
      const folder = await backup(maker, '.');
      let steps = 0;
      for (const name of readdirSync(folder).filter((file) => /\.(sql|plain)$/.test(file))) {
        const parallel = await outcome(engine, join(folder, name), 4);
        // Where nothing left its order, both roads are one.
        if (parallel.steps === 0) continue;
        expect({ ...parallel, steps: 0 }, name).toEqual(await outcome(engine, join(folder, name), 1));
        steps += parallel.steps;
      }
      expect(steps).toBeGreaterThan(0);
    },
  );

  test.for(seeds)('the schema of seed %i ends as the stock client leaves it', async (seed) => {
    const packed = fileWith(gzipSync(readFileSync(await generated(`${seed}.sql`)), { level: 1 }));
    const { said, held, steps } = await outcome(engine, packed, 4);

    expect(said.reason).toBeNull();
    expect(said.facts.rows[engine === 'postgres' ? 'public.m_large' : 'restored.m_large']).toBe(
      engine === 'postgres' ? 120_000 : 40_000,
    );
    expect(held).toBe(readFileSync(await generated(`${seed}.stock`), 'utf8'));
    expect(steps).toBeGreaterThan(8);
  });

  test('a key that repeats in another piece of a large table fails at the same line', async () => {
    const repeating = changed(await generated('1.sql'), (text) =>
      text.replace(/(?<=\n|\()39000(?=[\t,])/, '7'),
    );
    expect((await sameReason(engine, repeating)).code).toBe('restore_failed');
  });

  test('a row that has lost a separator or a quote fails at the same line', async () => {
    const damaged = changed(await generated('1.sql'), (text) => text.replace(/(?<=[\n(]39000)(\t|,')/, ','));
    expect((await sameReason(engine, damaged)).code).toBe('restore_failed');
  });
});

describe.skipIf(lacksEngine('postgres'))('an archive with one large table', () => {
  const generated = (name) => backup('generated-postgres', name);

  test.for([
    ['1.dump', 0],
    ['4.dump', 1],
    ['4.d', 1],
  ])('%s ends as the stock client leaves its dump, with %i tables in pieces', async ([name, inPieces]) => {
    const { said, held, steps } = await outcome('postgres', await generated(name), 4);

    expect(said.reason).toBeNull();
    expect(said.facts.rows['public.m_large']).toBe(120_000);
    expect(held).toBe(readFileSync(await generated(name.replace(/\..*/, '.stock')), 'utf8'));
    expect(steps).toBe(inPieces);
  });

  test.for([
    ['a key that repeats', '00007\t'],
    ['a row that has lost a separator', '39000,'],
    ['a closing mark among its rows', '\n\\.\n1\t'],
  ])('with %s fails as it does with --jobs 1', async ([, damage]) => {
    const archive = changed(await generated('4.dump'), (text) => text.replace('\x0039000\t', `\0${damage}`));
    expect((await sameReason('postgres', archive)).code).toBe('restore_failed');
  });
});

describe.skipIf(lacksEngine('postgres'))('tables that each take several COPY statements', () => {
  const rows = Array.from({ length: 20_000 }, (_, id) => `${id}\t${'x'.repeat(500)}\n`).join('');

  function dumpOf(rowsByTable) {
    const tables = Object.entries(rowsByTable);
    const parts = [
      '--\n-- PostgreSQL database dump\n--',
      ...tables.map(([name]) => `CREATE TABLE public.${name} (\n    id integer,\n    stdin text\n);`),
      ...tables.map(([name, text]) => `COPY public.${name} (id, stdin) FROM stdin;\n${text}\\.`),
      '--\n-- PostgreSQL database dump complete\n--\n',
    ];
    return fileWith(parts.join('\n\n'));
  }

  test('end as they do with --jobs 1', async () => {
    const dump = dumpOf({ a: rows, b: rows, empty: '' });
    const parallel = await outcome('postgres', dump, 2);

    expect(parallel.said.facts.rows).toEqual({ 'public.a': 20_000, 'public.b': 20_000, 'public.empty': 0 });
    expect(parallel).toEqual({ ...(await outcome('postgres', dump, 1)), steps: 3 });
  });

  test.skipIf(lacks('PostgreSQL 15', existsSync('/usr/lib/postgresql/15/bin/postgres')))(
    'lose what follows a stray closing mark, as they do with psql before version 18',
    async () => {
      const dump = dumpOf({ a: rows.replace('x\n100\t', '\\.\n100\t'), b: rows });
      const [stock, parallel] = await Promise.all(
        [1, 2].map((jobs) => outcome('postgres', dump, jobs, '--engine-version', '15')),
      );

      expect(stock.said.facts.rows).toEqual({ 'public.a': 100, 'public.b': 20_000 });
      expect({ ...parallel, steps: 0 }).toEqual(stock);
    },
  );
});

describe.skipIf(lacksEngine('postgres'))('a dump of pg_dump', () => {
  const shop = () => backup('postgres', 'shop.sql');

  test('fails where a constraint looks at a table that comes later', async () => {
    const looking = `CREATE FUNCTION public.has_orders() RETURNS boolean LANGUAGE sql
      AS 'SELECT pg_sleep(0.3); SELECT EXISTS (SELECT FROM public.orders)';
      CREATE DOMAIN public.checked AS integer CONSTRAINT looks CHECK (public.has_orders());\n`;
    const dump = changed(await shop(), (text) =>
      text.replace(
        /CREATE TABLE public.customers \(\n {4}id integer/,
        (start) => looking + start.replace('integer', 'public.checked'),
      ),
    );
    expect((await sameReason('postgres', dump)).message).toContain('violates check constraint');
  });

  test('keeps rows that came before a COPY', async () => {
    const dump = changed(await shop(), (text) =>
      text.replace('\nCOPY public.customers', "\nINSERT INTO public.customers VALUES (999, 'early');$&"),
    );
    expect((await verify(dump, undefined, { flags: ['--jobs', '4'] })).facts.rows['public.customers']).toBe(
      51,
    );
  });

  test('gets a verdict where the last row of a table holds a zero', async () => {
    const dump = changed(await shop(), (text) => text.replace(/.(?=.\n\\\.\n)/, '\0'));
    // psql misses the end of these rows, so the line that it names depends on what follows them.
    for (const jobs of ['1', '4'])
      expect(await fails(dump, undefined, { flags: ['--jobs', jobs] })).toMatch(/^restore_failed.*customers/);
  });

  test('is corrupt where a block of it is lost', async () => {
    expect((await sameReason('postgres', changed(await shop(), loseBlock))).code).toBe('backup_corrupt');
  });

  test.for(['alone', 'in a folder'])('needs no scratch space for its text, %s', async (place) => {
    const padding = `-- ${'x'.repeat(1000)}\n`.repeat(200_000);
    const packed = gzipSync(readFileSync(await shop(), 'utf8').replace('\nSET ', `\n${padding}SET `));
    const globals = readFileSync(await backup('postgres', 'nightly/globals.sql'));
    const path =
      place === 'alone' ? fileWith(packed) : folderWith({ 'globals.sql': globals, 'shop.sql.gz': packed });
    expect((await verify(path, undefined, { flags: ['--scratch-limit', '120MB'] })).reason).toBeNull();
  });
});
