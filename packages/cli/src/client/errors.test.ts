import { expect, test } from 'vitest';
import { unreachable } from './errors.ts';

test.each([
  ['http://127.0.0.1:7420', 'Start one with "restoreproof up"'],
  ['http://restoreproof.ops.svc:7420', 'See that the scheduler runs'],
])('the remedy for a silent server at %s fits where it is', (server, remedy) => {
  expect(unreachable(server, 'GET /', new Error('refused')).message).toContain(remedy);
});
