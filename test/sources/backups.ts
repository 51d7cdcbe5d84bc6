// Small backups, made with the real tools.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterAll } from 'vitest';
import { rowContents } from './markers.ts';

const root = mkdtempSync(join(tmpdir(), 'restoreproof-test-'));
// Some tests act as another user.
chmodSync(root, 0o755);
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A folder that holds these files, by relative path, until the last test of the file has ended. */
export function folderOf(files = {}) {
  const folder = mkdtempSync(join(root, 'f'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function fileOf(content, name = 'backup') {
  return join(folderOf({ [name]: content }), name);
}

export function tool(program, args, { environment = {}, ...options } = {}) {
  const env = { PATH: process.env.PATH, HOME: root, TZ: 'UTC', ...environment };
  return execFileSync(program, args, { env, stdio: 'pipe', maxBuffer: 2 ** 27, ...options });
}

export function sqliteOf(statements) {
  const path = join(folderOf(), 'shop.db');
  using database = new DatabaseSync(path);
  database.exec(`pragma synchronous = off; ${statements}`);
  return readFileSync(path);
}

/** A SQLite database with so many orders. Each has a kilobyte that does not compress. */
export function shop(orders) {
  return sqliteOf(`
    create table orders (note, receipt);
    with recursive n(i) as (select 1 union all select i + 1 from n where i < ${orders})
    insert into orders select '${rowContents}', randomblob(1000) from n`);
}

export function tarOf(files, ...options) {
  return tool('tar', ['--create', '--sort=name', ...options, '.'], { cwd: folderOf(files) });
}

export function gzip(input) {
  return tool('gzip', [], { input });
}

export function flipped(bytes, position = bytes.length >> 1) {
  const copy = Buffer.from(bytes);
  copy[position] ^= 0x10;
  return copy;
}

export function cut(bytes) {
  return bytes.subarray(0, bytes.length >> 1);
}

export function sha256(bytes) {
  return createHash('sha256').update(bytes).digest('hex');
}
