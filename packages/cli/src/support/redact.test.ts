import { expect, test } from 'vitest';
import { redact } from './redact.ts';

const secretsOnly = { secrets: ['my.own+token'], paths: false };

test.for([
  ['redis://worker:p@ss/word@redis:6379/0 is down', 'redis://[redacted]@redis:6379/0 is down'],
  ['https://ghp123@host/a', 'https://[redacted]@host/a'],
  ['https://host/a.gz?X-Amz-Credential=a&sig=b failed', 'https://host/a.gz?[redacted] failed'],
  ['https://hooks.slack.com/services/T0/B0/abc', 'https://hooks.slack.com/[redacted]'],
  ['Authorization: Bearer abcdefgh.ijk', 'Authorization: [redacted]'],
  [
    'RESTIC_PASSWORD="two words" AWS_SECRET_ACCESS_KEY=a/b+c',
    'RESTIC_PASSWORD=[redacted] AWS_SECRET_ACCESS_KEY=[redacted]',
  ],
  ['eyJhbGc.eyJzdWI.c2ln and AKIAIOSFODNN7EXAMPLE', '[redacted] and [redacted]'],
  ['a -----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- b', 'a [redacted] b'],
  ['sent my.own+token twice', 'sent [redacted] twice'],
  ['{"msg":"refused","password":"a b"}', '{"msg":"refused","password":"[redacted]"}'],
  ['{"msg":"a line that was cut","password":"a b', '{"msg":"a line that was cut","password":[redacted]'],
  ['registry.example.com:5000/postgres@sha256:abc', 'registry.example.com:5000/postgres@sha256:abc'],
])('%j becomes %j', ([text, redacted]) => {
  expect(redact(text, secretsOnly)).toBe(redacted);
});

test("a Pod keeps its shape, its task and the names of its Secrets, and loses its variables' values", () => {
  const task = (url) => ({
    name: 'RESTOREPROOF_TASK',
    value: JSON.stringify({ source: { url, secret: 's3' } }),
  });
  const pod = (value, url) => ({
    automountServiceAccountToken: false,
    containers: [{ env: [{ name: 'INNOCENT', value }, task(url)], envFrom: [{ secretRef: { name: 's3' } }] }],
  });
  expect(redact(pod('hunter2', 'https://a:b@host/'), secretsOnly)).toEqual(
    pod('[redacted]', 'https://[redacted]@host/'),
  );
});

test('paths go on request, wherever they are quoted', () => {
  const bundle = {
    plan: { name: 'orders', source: { path: '/mnt/acme merger/orders-*.gz' } },
    messages: [
      'Nothing matches /mnt/acme merger/orders-*.gz.',
      'Cut: /mnt/acme merger/orders-7.gz',
      'Denied: s3://acme/a',
    ],
  };
  expect(redact(bundle, secretsOnly)).toEqual(bundle);
  expect(redact(bundle, { secrets: [], paths: true })).toEqual({
    plan: { name: 'orders', source: { path: '[redacted]' } },
    messages: ['Nothing matches [redacted]', 'Cut: [redacted]', 'Denied: [redacted]'],
  });
});
