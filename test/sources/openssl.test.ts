import { describe, expect, test } from 'vitest';
import { lacksPrograms } from '../support/requirements.ts';
import { cut, fileOf, flipped, gzip, shop, tool } from './backups.ts';
import { expectOrders, verify } from './command.ts';
import { expectContent, outcomeOf } from './fetching.ts';
import { secret } from './markers.ts';

const database = shop(300);
const environment = { OPENSSL_ENC_PASSWORD: secret };

function encrypted(input, options = '-aes-256-cbc -pbkdf2') {
  return tool('openssl', ['enc', ...options.split(' '), '-pass', `pass:${secret}`], { input });
}

describe.skipIf(lacksPrograms('openssl'))('openssl enc', () => {
  test('restores a good backup', async () => {
    const evidence = await verify(fileOf(encrypted(gzip(database))), { environment });
    expectOrders(evidence, 300);
    expect(evidence.backup.format).toBe('sqlite+gzip+openssl');
  });

  test.each(['-aes-256-cbc', '-aes-128-cbc -md md5', '-aes256 -pbkdf2 -a', '-aes256 -a -A'])(
    'finds out by itself that it was made with %s',
    (options) => expectContent(fileOf(encrypted(database, options)), database, { environment }),
  );

  test('takes other options from the environment, and none that name a file', async () => {
    const options = '-aes-256-ctr -iter 1000 -md sha512';
    const file = fileOf(encrypted(database, options));
    const given = (OPENSSL_ENC_OPTIONS) => ({ environment: { ...environment, OPENSSL_ENC_OPTIONS } });
    await expectContent(file, database, given(options));
    expect(await outcomeOf(file, { environment })).toBe('key_missing');
    expect(await outcomeOf(file, given(`${options} -out ${file}.out`))).toBe('key_missing');
  });

  test('a missing or wrong password is not blamed on the backup', async () => {
    const file = fileOf(encrypted(database));
    expect(await outcomeOf(file)).toBe('key_missing');
    expect(await outcomeOf(file, { environment: { OPENSSL_ENC_PASSWORD: 'wrong' } })).toBe('key_missing');
  });

  test('fails one that is cut, damaged, joined or empty', async () => {
    const bytes = encrypted(gzip(database));
    for (const bad of [cut(bytes), bytes.subarray(0, -16), flipped(bytes), Buffer.concat([bytes, bytes])]) {
      expect(await outcomeOf(fileOf(bad), { environment })).toMatch(/^backup_(corrupt|truncated)$/);
    }
    expect(await outcomeOf(fileOf(encrypted('')), { environment })).toBe('backup_empty');
  });
});
