// Usage: ./dev exec node test/simulation/run.ts FIRST-SEED [COUNT]. Stops at the first seed that breaks an invariant.
import { simulate } from './simulate.ts';

const [first, count = 1] = process.argv.slice(2).map(Number);
const tally = {};

for (let seed = first; seed < first + count; seed += 1) {
  const { violation, seen } = await simulate(seed);
  if (violation) {
    console.log(`Seed ${seed}: ${violation}`);
    process.exit(1);
  }
  for (const what of seen) tally[what] = (tally[what] ?? 0) + 1;
}
console.log(JSON.stringify({ seeds: count, runsThatMet: tally }, null, 2));
