import { expect, test } from 'vitest';
import { planFailure } from './diagnose.ts';
import { ProbeFailed } from './probes.ts';

const plan = { name: 'shop', source: { secret: 'store' } };

test.each([
  ['CreateContainerConfigError: secret "store" not found', 'Secret of shop'],
  ['Failed: Error: secret "store" not found', 'Secret of shop'],
  ['ErrImagePull: failed to resolve reference "postgres:71"', 'image of shop'],
  ['Failed: Failed to pull image "postgres:71": not found', 'image of shop'],
  ['Failed: Error: ErrImagePull', 'image of shop'],
  ['Unschedulable: persistentvolumeclaim "backups" not found', 'source of shop'],
])('%j breaks the link %j', (cause, link) => {
  expect(planFailure(plan, new ProbeFailed(cause, true))).toMatchObject({ link, status: 'broken' });
});
