import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { backup, changed, changeOneByte, copyOf, cutInHalf, lacksEngine, marker } from './backups.ts';
import { asking, restored, serving } from './recovery.ts';
import { cannotTell, fails, passes } from './verify.ts';

const made = (name) => backup('mariadb-backup', name);
const shop = { 'shop.customers': 50, 'shop.orders': 200 };
const tuesday = {
  ...shop,
  'shop."né.e"': 20,
  'shop.letters': 1,
  'shop.notes': 15,
  'shop.visits': 30,
  'shop.years': 0,
};

async function without(name, ...paths) {
  const copy = copyOf(await made(name));
  for (const path of paths) rmSync(join(copy, path), { recursive: true });
  return copy;
}

describe.skipIf(lacksEngine('mariadb-backup'))('mariadb-backup', () => {
  test.for([
    ['prepared', 'mariadb-backup+folder', shop],
    ['chain', 'mariadb-backup-chain+folder', tuesday],
    ['streams', 'mariadb-backup-chain+folder', tuesday],
  ])('%s is counted exactly', async ([name, format, rows]) => {
    const { backup, facts, warnings } = await passes(await made(name));
    expect([backup.format, facts.rows, warnings]).toEqual([format, rows, []]);
  });

  test.for([
    ['small-pages.mbstream.gz', 'SELECT count(*) FROM orders', '200'],
    ['partial', 'SELECT count(*) FROM notes', '15'],
  ])('%s restores to a folder that starts', async ([name, query, count]) => {
    const result = await restored(await made(name));
    const shell = await serving(result);
    expect(await shell.run(asking(result.connect, query))).toBe(count);
  });

  test('a folder in a compressed archive is found', async () => {
    const path = join(folderWith(), 'backup.tgz');
    execFileSync('tar', ['-czf', path, '-C', await made(''), 'full']);
    expect((await passes(path)).facts.rows).toEqual(shop);
  });

  test.for([
    ['a page of a table', 'prepared', 'shop/customers.ibd', changeOneByte, /^backup_corrupt.*customers/],
    ['a page of a long value', 'partial', 'shop/letters.ibd', changeOneByte, /^backup_corrupt/],
    [
      'a cut table',
      'prepared',
      'shop/orders.ibd',
      (text) => text.slice(0, 65_536),
      /^backup_(corrupt|truncated)/,
    ],
    ['a cut MyISAM table', 'partial', 'shop/visits.MYD', cutInHalf, /^backup_corrupt.*visits/],
    ['a cut redo log', 'full', 'ib_logfile0', cutInHalf, /^backup_(truncated|corrupt)/],
    ['a cut increment', 'streams', 'tuesday.mbstream.gz', cutInHalf, /^backup_truncated/],
    ['a changed stream', 'full.mbstream', '', changeOneByte, /^backup_corrupt.*checksum/],
    [
      'a stream that is cut between two files',
      'full.mbstream',
      '',
      (text) => text.slice(0, text.lastIndexOf('XBSTCK01\0P')),
      /^backup_truncated.*xtrabackup_info/,
    ],
  ])('%s fails', async ([, name, file, change, reason]) => {
    expect(await fails(changed(await made(name), change, file))).toMatch(reason);
  });

  test.for([
    [
      'full',
      ['xtrabackup_checkpoints', 'xtrabackup_info', 'backup-my.cnf'],
      /^backup_truncated.*checkpoints/,
    ],
    ['prepared', ['shop/orders.ibd'], /^backup_(corrupt|truncated).*orders/],
    ['prepared', ['shop/orders.frm'], /^backup_truncated.*orders\.frm/],
    ['chain', ['monday'], /^backup_truncated.*tuesday builds on/],
  ])('%s fails without %s', async ([name, paths, reason]) => {
    expect(await fails(await without(name, ...paths))).toMatch(reason);
  });

  test('what cannot be judged here gets no verdict', async () => {
    expect(await cannotTell(await made('chain/monday'))).toMatch(/^format_unsupported.*an increment/);

    const older = (text) => text.replace(/server_version = \d+\.\d+/, 'server_version = 10.3');
    expect(await cannotTell(changed(await made('full'), older, 'xtrabackup_info'))).toMatch(
      /^version_mismatch.*MariaDB 10\.3/,
    );
    const encrypted = (text) => `${text}plugin_load=file_key_management\n`;
    expect(await cannotTell(changed(await made('full'), encrypted, 'backup-my.cnf'))).toMatch(/encrypts/);

    const percona = await without('full', 'ib_logfile0');
    writeFileSync(join(percona, 'xtrabackup_logfile'), 'log');
    expect(await cannotTell(percona)).toMatch(/^format_unsupported.*XtraBackup/);
  });
});

describe.skipIf(lacksEngine('mariadb-backup'))('mydumper', () => {
  test('compressed chunks are all loaded', async () => {
    expect((await passes(await made('mydumper-chunks'))).facts.rows).toEqual(shop);
  });

  test("a server's views, routines and triggers come back, and no trigger runs for a loaded row", async () => {
    const result = await restored(await made('mydumper-server'));
    expect(result.evidence.facts.rows).toEqual(tuesday);
    const shell = await serving(result);
    const query =
      "INSERT INTO notes VALUES (99, ''); SELECT doubled(count(*)) FROM visits; SELECT count(*) FROM buyers";
    expect(await shell.run(asking(result.connect, query))).toBe('62\n50');
  });

  test.for([
    ['mydumper', 'metadata', cutInHalf, /^backup_truncated.*metadata/],
    ['mydumper', 'shop.orders.sql', cutInHalf, /^backup_truncated: shop\.orders\.sql/],
    ['mydumper-chunks', 'shop.orders.00001.sql.gz', cutInHalf, /^backup_truncated/],
    [
      'mydumper',
      'shop.customers.sql',
      (text) => text.replace(`${marker}-7`, `${marker}-8`),
      /^restore_failed.*line 4 of shop\.customers\.sql.*duplicate key/,
    ],
  ])('damage in %s/%s fails', async ([name, file, change, reason]) => {
    expect(await fails(changed(await made(name), change, file))).toMatch(reason);
  });

  test.for([
    ['metadata', /^backup_truncated/],
    ['shop.orders-schema.sql', /^restore_failed.*shop\.orders/],
  ])('a folder without %s fails', async ([name, reason]) => {
    expect(await fails(await without('mydumper', name))).toMatch(reason);
  });
});
