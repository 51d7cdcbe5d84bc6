import { expect, test } from 'vitest';
import { networkWarnings } from './network-warnings.ts';

const borg = { type: 'borg', repository: 'user@example.com:repo', secret: 'borg' };
const onVolume = { type: 'file', path: '/backups/orders.dump' };

test.for([
  ['source_unreachable', borg, true, ['egress.ports']],
  ['source_unreachable', borg, undefined, ['not known to enforce', 'egress.ports']],
  ['source_unreachable', borg, false, ['does not enforce']],
  ['source_unreachable', onVolume, true, []],
  ['source_denied', borg, true, []],
])('%s blames the policy only where it can be the cause (%#)', ([code, source, enforced, words]) => {
  expect(networkWarnings({ reason: { code } }, source, enforced)).toEqual(
    words.map((text) => expect.stringContaining(text)),
  );
});
