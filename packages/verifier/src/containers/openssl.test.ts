import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { isNoise } from './openssl.ts';

const noise = (seed) => createHash('shake256', { outputLength: 4096 }).update(String(seed)).digest();

test('what a wrong key gives is never taken for a backup', () => {
  const seeds = Array.from({ length: 1000 }, (_, seed) => seed);
  expect(seeds.filter((seed) => !isNoise(noise(seed)))).toEqual([]);
});

test('a short header is enough, whatever follows it', () => {
  const header = Buffer.from('age-encryption.org/v1\n-> X25519 ');
  expect(isNoise(Buffer.concat([header, noise(1)]))).toBe(false);
  expect(isNoise(gzipSync(noise(1)))).toBe(false);
});
