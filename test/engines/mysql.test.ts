import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/folder.ts';
import { findProgram } from '../support/requirements.ts';
import {
  asSavedOnWindows,
  backup,
  changed,
  cutAfterLine,
  lacksEngine,
  loseBlock,
  marker,
} from './backups.ts';
import { cannotTell, fails, passes } from './verify.ts';

/** What a job with `2>&1` commonly puts before a dump that is whole. */
const messages = `mysqldump: [Warning] Using a password on the command line interface can be insecure.
mysqldump: Error: 'Access denied; you need the PROCESS privilege' when trying to dump tablespaces
`;

const oldRows = { '"old shop"."it\'s `odd`; né"': 3, '"old shop".log': 0 };

describe.for(['mysql', 'mariadb'])('%s', (engine) => {
  const made = (name) => backup(engine, name);
  const shopWith = async (statement) =>
    changed(await made('shop.sql'), (text) => text.replace('DROP TABLE', `${statement}\nDROP TABLE`));

  describe.skipIf(lacksEngine(engine))('dumps', () => {
    test('odd names and rows stay text, and repairs are listed, even from a Windows editor', async () => {
      const path = changed(await made('old.sql'), (text) => asSavedOnWindows(messages + text));
      const { facts, repairs, notProved } = await passes(path, {
        assert: [{ sql: { query: 'SELECT count(*) FROM notes', equals: 3 } }],
      });
      expect(facts.rows).toEqual(oldRows);
      expect(repairs).toEqual([
        expect.stringContaining('2>&1'),
        expect.stringMatching(/stand-ins.*`app`@`%`/),
      ]);
      expect(notProved.join()).toContain('Accounts');
    });

    test('a whole server restores, with its accounts', async () => {
      const { facts, repairs } = await passes(await made('server.sql'));
      expect(facts.rows).toEqual({ ...oldRows, 'shop.customers': 50, 'shop.orders': 200 });
      expect(repairs).toEqual([]);
    });

    test.for(['shop.sql', 'uncommented.sql'])('%s fails when it is cut between statements', async (name) => {
      const path = changed(await made(name), cutAfterLine('UNLOCK TABLES'));
      expect(await fails(path)).toMatch(/^backup_truncated/);
    });

    test('a lost block fails', async () => {
      expect(await fails(changed(await made('shop.sql'), loseBlock))).toMatch(/^backup_corrupt.*zeros/);
    });

    test('a value that has lost its quotes stays out of the evidence', async () => {
      const path = changed(await made('shop.sql'), (text) => text.replace(`'${marker}-7'`, `${marker}-7`));
      expect(await fails(path)).toMatch(/^restore_failed.*line \d+.*unknown name/);
    });

    test('a repeated key fails, and stays out of the evidence', async () => {
      const path = changed(await made('shop.sql'), (text) => text.replace(`${marker}-7'`, `${marker}-8'`));
      expect(await fails(path)).toMatch(/^restore_failed.*line \d+.*duplicate key/);
    });

    test.for(['\\! touch ran', 'system touch ran;', 'source other.sql'])(
      '%s fails, naming the line',
      async (command) => {
        const path = await shopWith(command);
        const line = readFileSync(path, 'latin1').split('\n').indexOf(command) + 1;
        expect(await fails(path)).toMatch(`backup_unsafe: Line ${line} `);
      },
    );

    test('a storage engine that is not installed is listed as a repair', async () => {
      const path = changed(await made('shop.sql'), (text) => text.replace('ENGINE=InnoDB', 'ENGINE=Basalt'));
      expect((await passes(path)).repairs).toEqual([expect.stringMatching(/Used InnoDB.*Basalt/)]);
    });
  });
});

test.skipIf(lacksEngine('mariadb'))("another server's collation asks for that server", async () => {
  const path = changed(await backup('mariadb', 'shop.sql'), (text) =>
    text.replace(/(Server version\s+)[\d.]+/, '$199.1.0').replace(/COLLATE=\w+/, 'COLLATE=utf8mb4_novel_ci'),
  );
  expect(await cannotTell(path)).toMatch(/^version_mismatch.*utf8mb4_novel_ci.*Install MariaDB 99\.1/);
});

test.skipIf(lacksEngine('mariadb'))(
  'an installation that is not whole names the file that it lacks',
  async () => {
    const prefix = folderWith();
    chmodSync(prefix, 0o755);
    for (const name of ['mariadbd', 'mariadb-install-db']) {
      cpSync(findProgram(name), join(prefix, 'bin', name), { dereference: true });
    }
    const environment = { PATH: `${prefix}/bin:${process.env.PATH}` };

    expect(await cannotTell(await backup('mariadb', 'shop.sql'), undefined, { environment })).toMatch(
      /^engine_failed.*Could not find my_print_defaults/,
    );
  },
);

test.skipIf(lacksEngine('mysql'))(
  'a function that a later MySQL has dropped asks for the older one',
  async () => {
    const column = 'digest text GENERATED ALWAYS AS (encrypt(total)) INVISIBLE';
    const path = changed(await backup('mysql', 'shop.sql'), (text) =>
      text.replace(/(Server version\s+)[\d.]+/, '$15.7.44').replace('`total` int NOT NULL,', `$& ${column},`),
    );
    expect(await cannotTell(path)).toMatch(/^version_mismatch.*encrypt.*Install MySQL 5\.7/);
  },
);
