// What one large request adds to a new scheduler's peak memory.
import { startSystem } from '../../test/support/system.ts';
import { peakMegabytes, rounded } from './measure.ts';

const listOf = (count, item) => `[${Array(count).fill(item)}]`;
const manyKeys = (count) =>
  `{${Array.from({ length: count }, (_, number) => `"-${number.toString(36)}":0`)}}`;
const goodPlan = (number) => ({
  name: `plan-${number}`,
  source: { type: 'file', path: `/backups/${'x'.repeat(700)}.dump` },
});
const checkRow = (members) => `{"project":"default","table":"checks","row":{"schemaVersion":1,${members}}}`;

const apply = '/v1/projects/default/apply';

/** Each is close to the limit of 16 MB. */
const requests = {
  'a valid dry run of 20,000 plans': () => [
    apply,
    JSON.stringify({ dryRun: true, plans: Array.from({ length: 20_000 }, (_, number) => goodPlan(number)) }),
  ],
  'five million empty plans': () => [apply, `{"plans":${listOf(5_300_000, '{}')}}`],
  'five million objects under an unknown key': () => [apply, `{"other":${listOf(5_300_000, '{}')}}`],
  '20,000 plans with 80 bad labels each': () => [
    apply,
    `{"plans":${listOf(20_000, `{"labels":${manyKeys(80)}}`)}}`,
  ],
  'one plan with a million labels': () => [apply, `{"plans":[{"labels":${manyKeys(1_500_000)}}]}`],
  'an import of five million empty rows': () => ['/v1/import', `{"rows":${listOf(5_300_000, '{}')}}`],
  'an import with eight million bad items in a row': () => [
    '/v1/import',
    `{"rows":[${checkRow(`"timeline":${listOf(7_900_000, '0')}`)}]}`,
  ],
};

export async function costOfBodies() {
  const costs = {};
  for (const [name, make] of Object.entries(requests)) {
    const { api, scheduler, stop } = await startSystem();
    try {
      const before = peakMegabytes(scheduler.pid);
      const { status } = await api.send('POST', ...make());
      costs[name] = { status, addedMegabytes: rounded(peakMegabytes(scheduler.pid) - before) };
    } finally {
      await stop();
    }
  }
  return costs;
}
