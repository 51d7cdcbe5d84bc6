import { symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { configurationSchema } from '@restoreproof/workflows/schemas';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { folderWith } from '../../../../test/support/folder.ts';
import { UsageError } from '../exit.ts';
import { readConfiguration } from './configuration.ts';
import { maxFileBytes, readYamlFile } from './yaml-file.ts';

const clean = `version: 1
plans:
  - name: orders
    description: The café's orders
    source: { type: file, path: /backups/orders.dump }
    schedule: "0 5 * * *"
    assert:
      - rows: { table: orders, min: 20000 }
      - sql:
          query: |
            select count(*)
            from orders
          equals: 0
`;

const planNamed = (name, source = '{ type: file, path: /a }') =>
  `version: 1\nplans:\n  - name: ${name}\n    source: ${source}\n`;
const read = (content) => readConfiguration([join(folderWith({ 'plans.yaml': content }), 'plans.yaml')]);

async function refusalOf(reading) {
  const error = await reading.then(() => undefined).catch((error) => error);
  expect(error).toBeInstanceOf(UsageError);
  return error.message.replaceAll(/\S*restoreproof-test-\w+\//g, '');
}

const savings = {
  'a byte order mark': (text) => `\uFEFF${text}`,
  'Windows line ends': (text) => text.replaceAll('\n', '\r\n'),
  'old Mac line ends': (text) => text.replaceAll('\n', '\r'),
  'UTF-16, as PowerShell writes it': (text) =>
    Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  'document markers and comments': (text) => `# plans\n---\n${text}---\n# the end\n`,
};

describe('a file as people save it', () => {
  test.for(Object.entries(savings))('gives the same plans with %s', async ([, save]) => {
    const { plans } = await read(save(clean));
    expect(plans).toEqual((await read(clean)).plans);
    expect(plans[0].description).toBe("The café's orders");
    expect(plans[0].assert[1].sql.query).toBe('select count(*)\nfrom orders\n');
  });

  test.for([
    ['Windows-1252', Buffer.from(clean, 'latin1'), 4],
    ['UTF-16 without its mark', Buffer.from(clean, 'utf16le'), 1],
  ])('in %s is refused by name', async ([, bytes, line]) => {
    expect(await refusalOf(read(bytes))).toContain(`plans.yaml:${line}: This is not UTF-8 text.`);
  });

  test('is refused past the size limit', async () => {
    expect(await refusalOf(read(clean + '#'.repeat(maxFileBytes)))).toBe(
      'plans.yaml is larger than 4 MB, the limit.',
    );
  });

  test.for(['', '# nothing yet\n', '---\n'])(
    'is never taken for an empty configuration: %j',
    async (text) => {
      expect(await refusalOf(read(text))).toContain('There is no configuration in plans.yaml');
    },
  );
});

describe('a file as people type it', () => {
  test.for([
    ['schedule:', 'shedule:', ':6: plans[0].shedule: Unknown key. Did you mean "schedule"?'],
    ['schedule:', 'stale_after:', ':6: plans[0].stale_after: Unknown key. Did you mean "staleAfter"?'],
    ['schedule:', 'cron:', 'the keys here are name, labels, description'],
    ['- rows:', '- row:', ':8: plans[0].assert[0].row: Unknown key. Did you mean "rows"?'],
    [', path: /backups/orders.dump', '', ':5: plans[0].source.path: This key is required'],
    ['type: file', 'type: disk', ':5: plans[0].source.type: Expected one of file, s3'],
    ['name: orders', 'name: 2026', ':3: plans[0].name: Expected text. Put the value in quotes.'],
    ['"0 5 * * *"', '', ':6: plans[0].schedule: This has no value'],
    ['"0 5 * * *"', '*/5 * * * *', ':6: A value that starts with * must be in quotes'],
    ['/backups/orders.dump', '*.dump', ':5: A value that starts with * must be in quotes'],
    ['/backups/orders.dump', '“/backups/orders.dump”', ':5: This line has curly quotes'],
    ['/backups/orders.dump', '/backups/orders.dump\u00a0', ':5: This line has a no-break'],
    ['/backups/orders.dump', '"C:\\dumps"', ':5: A backslash starts an escape'],
    ['version: 1', 'version:\u00a01', ':1: This line has a no-break'],
    ['version: 1', '```yaml\nversion: 1', ':1: This is a Markdown fence'],
    ['version: 1', 'version: 2', ':1: version: Expected version: 1'],
    ['version: 1', 'version: "1"', 'with no quotes'],
    ['    schedule', '\tschedule', ':6: This line is indented with a tab'],
    ['    assert:', '    schedule: "@daily"\n    assert:', ':7: This key is given twice'],
    ["The café's", 'Note: the', ':4: Check the indentation here and below, and put quotes'],
    ['name: orders', 'name: {{ .Values.name }}', ':3: This looks like a template'],
    ['20000', '20,000', 'Write a number without commas'],
    ['20000', '20.000', ':8: 20.000 would be read as 20. Write 20000 or 20.'],
    ['equals: 0', 'equals: 007', ':13: 007 would be read as 7.'],
    ['name: orders', 'name: café', 'letters (a to z)'],
    ['schedule: "0 5 * * *"', 'staleAfter: Never', ':6: plans[0].staleAfter: Expected never, or a duration'],
    ['20000', '"20000"', ':8: plans[0].assert[0].rows.min: Expected a number, with no quotes'],
    ['min: 20000', 'min:20000', 'Put a space after the colon'],
    ['equals: 0', 'equals: 9007199254740993', ':13: This number is too large to be read exactly'],
    ['plans:', 'channels: [{ name: a, type: webhook, url: { evn: A } }]\nplans:', 'Did you mean "env"?'],
  ])('names the cause when %j is typed as %j', async ([right, wrong, message]) => {
    expect(await refusalOf(read(clean.replace(right, wrong)))).toContain(message);
  });

  test.for(['8.0', '17.10'])('keeps engineVersion %s as written', async (version) => {
    expect((await read(`${clean}    engineVersion: ${version}\n`)).plans[0].engineVersion).toBe(version);
  });

  test('may share defaults among hundreds of plans', async () => {
    const others = Array.from({ length: 300 }, (_, at) => `  - { <<: *base, name: p${at} }\n`);
    const { plans } = await read(
      `version: 1\nplans:\n  - &base { name: a, source: { type: file, path: /a } }\n${others.join('')}`,
    );
    expect(plans).toHaveLength(301);
    expect(plans[300]).toMatchObject({ name: 'p299', source: { path: '/a' } });
  });

  test('is refused when its aliases multiply', async () => {
    const levels = Array.from(
      { length: 9 },
      (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]\n`,
    );
    expect(await refusalOf(read(`a0: &a0 x\n${levels.join('')}`))).toContain('Excessive alias count');
  });

  test('holds one document where one is expected', async () => {
    const file = join(folderWith({ 'one.yaml': 'version: 1\n---\nversion: 1\n' }), 'one.yaml');
    expect(await refusalOf(readYamlFile(file, configurationSchema))).toContain(
      'one.yaml:3: A second document',
    );
  });
});

describe('a path', () => {
  test.for([
    ['{ type: file, path: ../dumps/*.gz }', (folder) => ({ path: join(folder, 'dumps/*.gz') })],
    ['{ type: file, path: ~/a.gz }', () => ({ path: join(homedir(), 'a.gz') })],
    ['{ type: file, path: a.gz, volume: nfs }', () => ({ path: 'a.gz' })],
    ['{ type: restic, repository: repo }', (folder) => ({ repository: join(folder, 'config/repo') })],
    ['{ type: restic, repository: "s3:host/bucket" }', () => ({ repository: 's3:host/bucket' })],
    ['{ type: borg, repository: "me@host:repo" }', () => ({ repository: 'me@host:repo' })],
  ])('in %s is resolved from its file', async ([source, expected]) => {
    const folder = folderWith({ 'config/plans.yaml': planNamed('a', source) });
    expect((await readConfiguration([folder])).plans[0].source).toMatchObject(expected(folder));
  });

  test("to a channel's secret is resolved too", async () => {
    const folder = folderWith({
      'c.yml': 'version: 1\nchannels: [{ name: a, type: webhook, url: { file: url.txt } }]',
    });
    expect((await readConfiguration([folder])).channels[0].url).toEqual({ file: join(folder, 'url.txt') });
  });
});

describe('a folder', () => {
  test('is read with its subfolders, each file once, without hidden files', async () => {
    const folder = folderWith({
      '..data/mounted.yaml': planNamed('mounted'),
      'a.yml': `${planNamed('a')}---\n${planNamed('b')}`,
      'team/c.YAML': planNamed('c'),
      'README.md': 'text',
    });
    symlinkSync('..data/mounted.yaml', join(folder, 'mounted.yaml'));

    const { plans } = await readConfiguration([folder, join(folder, 'a.yml')]);
    expect(plans.map((plan) => plan.name)).toEqual(['a', 'b', 'mounted', 'c']);
  });

  test('gives both places of a name that is used twice', async () => {
    const folder = folderWith({ 'a.yaml': planNamed('x'), 'b.yaml': `\n${planNamed('x')}` });
    expect(await refusalOf(readConfiguration([folder]))).toBe(
      'b.yaml:4: "x" is also the name at a.yaml:3. Rename one.',
    );
  });

  test('gives the problems of all its files', async () => {
    const folder = folderWith({ 'a.yaml': 'version: 2', 'b.yaml': 'plans: []' });
    expect(await refusalOf(readConfiguration([folder]))).toMatch(/^a\.yaml:1: .*\nb\.yaml:1: /);
  });

  test('is for one project', async () => {
    const folder = folderWith({ 'a.yaml': 'version: 1\nproject: shop', 'b.yaml': planNamed('b') });
    expect((await readConfiguration([folder])).project).toBe('shop');
    expect(await refusalOf(readConfiguration([folder], 'other'))).toContain(
      'a.yaml:2: This is for project shop',
    );
  });

  test('with no YAML in it is refused', async () => {
    expect(await refusalOf(readConfiguration([folderWith()]))).toContain('holds no .yaml or .yml file');
  });
});

describe('any configuration', () => {
  const runs = { seed: 20_261, numRuns: 150 };
  const words = fc
    .string({ unit: 'grapheme', minLength: 1, maxLength: 20 })
    .filter((text) => !text.includes('\uFFFD'));
  const plan = fc.record(
    {
      name: fc.stringMatching(/^[a-z0-9]{1,8}$/),
      description: words,
      source: fc.record({ type: fc.constant('file'), path: words.map((name) => `/${name}`) }),
      timeout: fc.constantFrom('90s', '2h'),
      assert: fc.array(
        fc.record({ sql: fc.record({ query: words, equals: fc.oneof(fc.integer(), words) }) }),
      ),
    },
    { requiredKeys: ['name', 'source'] },
  );
  const plans = fc.uniqueArray(plan, { selector: ({ name }) => name, minLength: 1, maxLength: 4 });

  function reader() {
    const file = join(folderWith(), 'plans.yaml');
    return (content) => {
      writeFileSync(file, content);
      return readConfiguration([file]);
    };
  }

  test('reads back as it was written, in any style and saved in any way', async () => {
    const readBack = reader();
    const style = fc.record({
      indent: fc.integer({ min: 2, max: 6 }),
      collectionStyle: fc.constantFrom('block', 'flow'),
      defaultStringType: fc.constantFrom('QUOTE_DOUBLE', 'QUOTE_SINGLE'),
    });
    const property = fc.asyncProperty(
      plans,
      style,
      fc.constantFrom(...Object.values(savings)),
      async (plans, style, save) => {
        const written = { version: 1, plans };
        expect((await readBack(save(stringify(written, style)))).plans).toEqual(
          configurationSchema.parse(written).plans,
        );
      },
    );
    await fc.assert(property, runs);
  });

  test('with a letter dropped from a key gives that line and the right key', async () => {
    const readBack = reader();
    const key = fc.constantFrom(
      'name',
      'description',
      'source',
      'schedule',
      'assert',
      'query',
      'equals',
      'table',
    );
    const property = fc.asyncProperty(key, fc.nat(), fc.nat(5), async (key, at, blankLines) => {
      const text = '\n'.repeat(blankLines) + clean;
      const typo = [...key].toSpliced(at % key.length, 1).join('');
      const line = text.split('\n').findIndex((line) => line.includes(`${key}:`)) + 1;
      expect(await refusalOf(readBack(text.replace(`${key}:`, `${typo}:`)))).toMatch(
        new RegExp(`plans.yaml:${line}: \\S+${typo}: Unknown key. Did you mean "${key}"`),
      );
    });
    await fc.assert(property, runs);
  });

  test('damaged anywhere is read or refused by file, and never crashes', async () => {
    const readBack = reader();
    const noise = fc.string({
      unit: fc.constantFrom(...'*&!|>{}[]:,-?#%@`"\' \t\n<a1\u00a0\0'),
      maxLength: 6,
    });
    const property = fc.asyncProperty(fc.nat(clean.length), fc.nat(40), noise, async (at, cut, noise) => {
      await readBack(clean.slice(0, at) + noise + clean.slice(at + cut)).catch((error) => {
        expect(error).toBeInstanceOf(UsageError);
        expect(error.message).toContain('plans.yaml');
      });
    });
    await fc.assert(property, { ...runs, numRuns: 1000 });
  });
});
