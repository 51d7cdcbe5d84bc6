import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('the demo passes the good backup, fails the truncated and the stale one, and shows their webhooks', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [
    join(import.meta.dirname, '../../examples/demo/main.ts'),
  ]);

  expect(stdout).toMatch(/check\.finished +orders +passed/);
  expect(stdout).toMatch(/check\.finished +billing +failed +backup_truncated/);
  expect(stdout).toMatch(/check\.finished +wiki +failed +assertion_failed/);
  expect(stdout.match(/plan\.failing/g)).toHaveLength(2);
});
