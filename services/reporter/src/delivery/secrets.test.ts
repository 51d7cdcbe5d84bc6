import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvironment } from '@restoreproof/service-kit/environment';
import { httpUrlSchema } from '@restoreproof/workflows/schemas';
import { expect, test } from 'vitest';
import { folderWith } from '../../../../test/support/folder.ts';
import { reporterEnvironmentSchema } from '../settings.ts';
import { Secrets } from './secrets.ts';

const url = 'https://example.com/hush';

function readerWith(environment) {
  const secrets = new Secrets(readEnvironment(reporterEnvironmentSchema, environment), environment);
  return (project, value) => secrets.read(project, value, httpUrlSchema);
}

test('nothing is given by default', async () => {
  const read = readerWith({ HOOK: url });
  await expect(read('shop', { env: 'HOOK' })).rejects.toThrow('Add shop=HOOK');
  await expect(read('shop', { file: join(folderWith({ url }), 'url') })).rejects.toThrow('may not read');
});

test('a variable is given to all projects or to one', async () => {
  const read = readerWith({
    RESTOREPROOF_CHANNEL_ENV: 'HOOK, shop=SHOP_*,',
    HOOK: url,
    HOOK_2: url,
    SHOP_A: url,
  });
  expect(await read('bank', { env: 'HOOK' })).toBe(url);
  expect(await read('shop', { env: 'SHOP_A' })).toBe(url);
  await expect(read('bank', { env: 'SHOP_A' })).rejects.toThrow('may not read');
  await expect(read('bank', { env: 'HOOK_2' })).rejects.toThrow('may not read');
  await expect(read('shop', { env: 'SHOP_B' })).rejects.toThrow('is not set');
});

test("no path or link leads out of a project's folder", async () => {
  const folder = folderWith({ 'shop/..data/url': `${url}\n`, 'shop-2/url': url, 'bank/url': url });
  symlinkSync('..data/url', join(folder, 'shop/mounted'));
  symlinkSync('../bank/url', join(folder, 'shop/link'));
  const read = readerWith({ RESTOREPROOF_CHANNEL_FILES: `${folder}/{project}` });

  expect(await read('shop', { file: `${folder}/shop/mounted` })).toBe(url);
  for (const path of ['bank/url', 'bank/missing', 'shop/../bank/url', 'shop-2/url', 'shop/link']) {
    await expect(read('shop', { file: `${folder}/${path}` })).rejects.toThrow('may not read');
  }
});

test('a file that cannot be used is named, and not quoted', async () => {
  const folder = folderWith({ wrong: 'hush', large: 'x'.repeat(20_000) });
  const read = readerWith({ RESTOREPROOF_CHANNEL_FILES: folder });
  const problem = (name) => read('shop', { file: join(folder, name) }).catch(({ message }) => message);

  expect(await problem('wrong')).toBe(
    `The file ${folder}/wrong holds something else. Expected an http:// or https:// URL.`,
  );
  expect(await problem('large')).toContain('16 KiB at most');
  expect(await problem('missing')).toContain('ENOENT');
});

test.for([
  ['RESTOREPROOF_CHANNEL_FILES', 'secrets', 'absolute path'],
  ['RESTOREPROOF_CHANNEL_ENV', 'A B', 'Expected a variable'],
  ['RESTOREPROOF_CHANNEL_DENY', '10.0.0.0/33', 'Expected an address'],
  ['RESTOREPROOF_CHANNEL_DENY', '10.0.0', 'Expected an address'],
  ['RESTOREPROOF_CHANNEL_ALLOW', 'https://example.com', 'Expected an address'],
  ['RESTOREPROOF_ARCHIVE', 'gs://bucket', 'Expected a folder'],
])('%s=%s stops the reporter', ([name, value, message]) => {
  expect(() => readerWith({ [name]: value })).toThrow(new RegExp(`${name}.*${message}`));
});
