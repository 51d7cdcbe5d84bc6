import { expect, test } from 'vitest';
import { hostFor } from './service.ts';

test('"all" listens on IPv6 wherever the machine has it', () => {
  const having =
    (...families) =>
    () => ({ eth0: families.map((family) => ({ family })) });

  expect(hostFor('all', having('IPv6'))).toBe('::');
  expect(hostFor('all', having('IPv4', 'IPv6'))).toBe('::');
  expect(hostFor('all', having('IPv4'))).toBe('0.0.0.0');
  expect(hostFor('0.0.0.0', having('IPv6'))).toBe('0.0.0.0');
});
