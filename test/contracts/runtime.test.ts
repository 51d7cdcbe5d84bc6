import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { randomId } from '@restoreproof/service-kit/ids';
import { durationMs } from '@restoreproof/workflows/units';
import { afterAll, beforeAll, describe } from 'vitest';
import { LocalRuntime } from '../../services/executor/src/local/runtime.ts';
import { localSettingsSchema } from '../../services/executor/src/local/settings.ts';
import { evidenceOf } from '../fakes/evidence.ts';
import { FakePlatform, FakeRuntime } from '../fakes/fake-runtime.ts';
import { heldPlan, sqlitePlans } from '../support/example-plans.ts';
import { program } from '../support/processes.ts';
import { runtimeContract } from './runtime-contract.ts';

let directory;
let plans;

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'restoreproof-runtime-'));
  plans = { quick: sqlitePlans(directory).good, endless: heldPlan(directory, 'endless') };
});
afterAll(() => rm(directory, { recursive: true }));

function localPlace() {
  const options = {
    settings: localSettingsSchema.parse({}),
    directory: join(directory, randomId()),
    verifier: join(dirname(program), 'verifier.js'),
  };
  return {
    plans,
    newRuntime: () => new LocalRuntime(options),
    kill: (_id, { pid }) => process.kill(Number(pid), 'SIGKILL'),
  };
}

function fakePlace() {
  const platform = new FakePlatform({
    fate: ({ plan }) => ({
      startMs: 5,
      runMs: plan.name === 'endless' ? Infinity : 5,
      holdMs: plan.keep && durationMs(plan.keep.for),
      evidence: evidenceOf('passed'),
    }),
  });
  return { plans, newRuntime: () => new FakeRuntime(platform), kill: (id) => platform.end(id, 'fault') };
}

describe('the local runtime', () => runtimeContract(localPlace));
describe('the fake runtime', () => runtimeContract(fakePlace));
