// Makes the demo's backups with the real tools, from invented data.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempDisposableSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';

const shop = `
  create table customers (id int primary key, name text not null);
  create table orders (id int primary key, customer_id int references customers, total numeric not null);
  insert into customers select n, 'Customer ' || n from generate_series(1, 500) n;
  insert into orders select n, 1 + n % 500, n % 200 + 0.99 from generate_series(1, 22350) n;`;

const wiki = `
  create table pages (id integer primary key, title text not null);
  insert into pages (title) values ('Home'), ('On call'), ('How to restore');`;

export async function makeBackups(folder: string): Promise<void> {
  mkdirSync(folder);

  await withPostgres((run) => {
    run('psql', '--quiet', '--command', shop);
    const today = new Date().toISOString().slice(0, 10);
    writeFileSync(join(folder, `orders-${today}.dump`), run('pg_dump', '--format=custom'));

    const script = run('pg_dump').toString();
    const cut = script.slice(0, script.indexOf('\n', script.length / 2) + 1);
    writeFileSync(join(folder, 'billing.sql.gz'), gzipSync(cut));
  });

  const nineDaysAgo = new Date(Date.now() - 9 * 86_400_000);
  execFileSync('sqlite3', [join(folder, 'wiki.db'), wiki]);
  utimesSync(join(folder, 'wiki.db'), nineDaysAgo, nineDaysAgo);
}

async function withPostgres(
  use: (run: (program: string, ...args: string[]) => Buffer) => void,
): Promise<void> {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'restoreproof-postgres-'));
  chmodSync(folder.path, 0o700);
  const data = join(folder.path, 'data');

  execFileSync(...notAsRoot('initdb', '--no-sync', '--username=demo', '--auth=trust', '--locale=C', data));
  const server = spawn(...notAsRoot('postgres', '-D', data, '-k', folder.path, '-h', '', '-F'));
  const ended = once(server, 'exit');

  try {
    for await (const line of createInterface(server.stderr)) {
      if (line.includes('ready to accept connections')) break;
    }
    const env = { PATH: process.env.PATH, PGHOST: folder.path, PGUSER: 'demo', PGDATABASE: 'postgres' };
    use((program, ...args) => execFileSync(program, args, { env, maxBuffer: 1e8 }));
  } finally {
    server.kill('SIGINT');
    await ended;
  }
}

/** PostgreSQL refuses to run as root, so root poses as nobody in a user namespace. */
function notAsRoot(program: string, ...args: string[]): [string, string[]] {
  if (process.getuid?.() !== 0) return [program, args];
  return ['unshare', ['--map-user=65534', '--map-group=65534', program, ...args]];
}
