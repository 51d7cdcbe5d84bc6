// `scan`, and the plans that it writes.
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { lacksPrograms } from '../support/requirements.ts';
import { folderOf, gzip, shop, tarOf } from './backups.ts';
import { run } from './command.ts';
import { upload } from './stores/s3.ts';

const database = shop(3);
const files = {
  'shop-2026-03-01.db.gz': gzip(database),
  'shop-2026-03-02.db.gz': gzip(database),
  'shop-2026-03-02.db.gz.sha256': 'x',
  'shop-eu-2026-03-02.db.gz': gzip(database),
  'site/2026/03/02/www.tar': tarOf({ 'index.html': 'hello' }),
  ...Object.fromEntries(
    ['acme', 'bolt', 'cogs'].map((name) => [`tenants/${name}/${name}_20260302`, database]),
  ),
  'windows/erp.bak': 'TAPE\0\0\x03\0',
  'base-20260302/backup_label': 'START WAL LOCATION',
  'base-20260302/PG_VERSION': '17',
  ...Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`photos/${at}.jpg`, '\xff\xd8\xff\0'])),
};

async function scan(args, options) {
  const { code, stdout } = await run(['scan', ...args, '--json'], options);
  return { code, ...JSON.parse(stdout) };
}

const summaryOf = (series, root) =>
  series.map(({ pattern, format, backups }) => [pattern.slice(root.length + 1), format, backups]);

const found = [
  ['base-*/', 'postgres-basebackup', 1],
  ['shop-[0-9]*.db.gz', 'sqlite+gzip', 2],
  ['shop-eu-*.db.gz', 'sqlite+gzip', 1],
  ['site/*/*/*/www.tar', 'tar', 1],
  ['tenants/acme/acme_*', 'sqlite', 1],
  ['tenants/bolt/bolt_*', 'sqlite', 1],
  ['tenants/cogs/cogs_*', 'sqlite', 1],
  ['windows/erp.bak', 'other', 1],
];

test('groups a folder into series, knows each by its first bytes, and does not open every photo', async () => {
  const folder = folderOf(files);
  const { code, series, otherFiles, unopenedFiles } = await scan([folder]);

  expect(summaryOf(series, folder)).toEqual(found);
  expect(series.at(-1)).toMatchObject({ source: null, problem: expect.stringContaining('SQL Server') });
  expect([code, otherFiles]).toEqual([0, 40]);
  expect(unopenedFiles).toBeGreaterThan(20);
});

test.skipIf(lacksPrograms('weed'))('finds the same in a bucket', async () => {
  const { url, environment } = await upload(files);
  expect(summaryOf((await scan([url], { environment })).series, url)).toEqual(found);
});

test('writes plans that verify, with one fleet for the tenants, and then finds nothing left out', async () => {
  const { 'windows/erp.bak': _, 'shop-2026-03-02.db.gz.sha256': __, ...sound } = files;
  const folder = folderOf(
    Object.fromEntries(Object.entries(sound).filter(([name]) => !name.startsWith('base'))),
  );
  const file = join(folderOf(), 'plans.yaml');
  expect((await scan([folder, '--check', '-o', file])).code).toBe(1);

  const { plans } = parse(readFileSync(file, 'utf8'));
  expect(plans.map(({ name }) => name)).toEqual(['tenants', 'shop', 'shop-eu', 'site']);
  expect(plans[0]).toMatchObject({ source: { path: `${folder}/tenants/{each}/{each}_*` }, each: {} });
  for (const { name } of plans) expect((await run(['verify', '-f', file, name])).code, name).toBe(0);

  expect((await scan([folder, '--check', '-f', file])).code).toBe(0);
  expect(await scan([folder, '-o', file])).toMatchObject({ code: 2, error: { code: 'usage' } });
});

test('a series has no plan where a fleet excludes it, or where a wide glob always picks another', async () => {
  const folder = folderOf(files);
  utimesSync(join(folder, 'shop-eu-2026-03-02.db.gz'), 0, 1000);
  const plans = [
    { name: 'all', source: { type: 'file', path: `${folder}/*.db.gz` } },
    {
      name: 'tenants',
      source: { type: 'file', path: `${folder}/tenants/{each}/*` },
      each: { exclude: ['bolt'] },
    },
  ];
  const file = join(folderOf(), 'plans.yaml');
  writeFileSync(file, JSON.stringify({ version: 1, plans }));

  const { series } = await scan([folder, '-f', file]);
  expect(series.map((one) => one.plans.join())).toEqual(['', 'all', '', '', 'tenants', '', 'tenants', '']);
  const { stdout } = await run(['scan', folder, '-f', file]);
  expect(stdout).toMatch(/shop-eu-\*.db.gz: Plan all matches it, but checks only its newest match/);
  expect(stdout).toContain('8 series, 5 with no plan.');
});

test('a folder that is not there is a mistake', async () => {
  expect(await scan([join(folderOf(), 'typo')])).toMatchObject({ code: 2 });
});
