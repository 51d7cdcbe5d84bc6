import { expect, test } from 'vitest';
import { parseUserServer } from './user-server.ts';

test.for([
  [
    'postgres://app:p%40ss@db.example/a%20b',
    { host: 'db.example', port: 5432, password: 'p@ss', database: 'a b' },
  ],
  [
    'postgresql://app@/shop?host=/run/pg&port=5433',
    { host: '/run/pg', port: 5433, password: 'from-variable' },
  ],
  ['postgresql://app@[::1]/shop?password=x', { host: '::1', location: 'postgresql://app@[::1]:5432/shop' }],
  [
    'postgres://app@db/shop?sslmode=verify-full&sslrootcert=/ca.pem',
    { settings: { sslmode: 'verify-full' }, files: { sslrootcert: '/ca.pem' } },
  ],
  [
    'mariadb://app@localhost/shop?socket=/run/my.sock',
    { engine: 'mariadb', host: '/run/my.sock', password: undefined },
  ],
])('reads %s', ([url, expected]) => {
  expect(parseUserServer(url, { PGPASSWORD: 'from-variable' })).toMatchObject(expected);
});

test.for([
  ['redis://app:hunter2@db/0', 'cannot be read'],
  ['postgres://app:hun/ter2@db/shop', 'cannot be read'],
  ['postgres://app:hunter2%@db/shop', 'a % that'],
  ['postgres://app:hunter2@db', 'no database'],
  ['mysql://:hunter2@db/shop', 'no user'],
  ['postgres://app:hunter2@db/shop?dbname=other', 'not one of'],
])('refuses %s, and does not repeat it', ([url, cause]) => {
  expect(() => parseUserServer(url, {})).toThrow(new RegExp(`^(?!.*ter2).*${cause}`));
});
