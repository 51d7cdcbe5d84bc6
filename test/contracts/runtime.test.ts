import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { randomId } from '@restoreproof/chassis/ids';
import { LocalRuntime } from '@restoreproof/executor/local/runtime';
import { planSchema } from '@restoreproof/workflows/schemas/plan';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { evidenceOf } from '../fakes/evidence.ts';
import { FakePlatform, FakeRuntime } from '../fakes/fake-runtime.ts';
import { slowPlan, sqlitePlans } from '../support/example-plans.ts';
import { program } from '../support/processes.ts';
import { until } from '../support/wait.ts';

let directory;
let plans;

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'restoreproof-runtime-'));
  plans = { quick: sqlitePlans(directory).good, endless: slowPlan(directory, 'endless', 600) };
});
afterAll(() => rm(directory, { recursive: true }));

function localPlace() {
  const options = {
    settings: { sandbox: true },
    directory: join(directory, randomId()),
    verifier: join(dirname(program), 'verifier.js'),
  };
  return {
    newRuntime: () => new LocalRuntime(options),
    kill: (_id, { pid }) => process.kill(Number(pid), 'SIGKILL'),
  };
}

function fakePlace() {
  const platform = new FakePlatform({
    fate: ({ plan }) => ({
      startMs: 5,
      runMs: plan.name === 'endless' ? Infinity : 5,
      evidence: evidenceOf('passed'),
    }),
  });
  return { newRuntime: () => new FakeRuntime(platform), kill: (id) => platform.end(id, 'fault') };
}

describe.each([
  ['local', localPlace],
  ['fake', fakePlace],
])('the %s runtime', (_name, newPlace) => {
  const signal = new AbortController().signal;
  let place;
  let runtime;
  let hints;

  const assign = (plan) => ({
    executionId: randomId(),
    checkId: randomId(),
    attempt: 1,
    plan: planSchema.parse(plan),
  });
  const reaches = (assignment, state) =>
    until(state, async () => {
      const status = await runtime.observe(assignment);
      return status.state === state && status;
    });

  async function begin(plan, state) {
    const assignment = assign(plan);
    await runtime.start(assignment, signal);
    return { assignment, id: assignment.executionId, status: await reaches(assignment, state) };
  }

  beforeEach(async () => {
    place = newPlace();
    hints = [];
    runtime = place.newRuntime();
    await runtime.open((id) => hints.push(id));
  });

  afterEach(async () => {
    for (const id of await runtime.list()) await until('its removal', () => runtime.remove(id));
  });

  test('knows nothing of an execution that it never started', async () => {
    const assignment = assign(plans.quick);

    expect(await runtime.observe(assignment)).toEqual({ state: 'absent' });
    expect(await runtime.stop(assignment.executionId)).toBe(true);
    expect(await runtime.remove(assignment.executionId)).toBe(true);
  });

  test('hints at the end of a workload, and keeps its evidence through a stop and a second start', async () => {
    const { assignment, id, status } = await begin(plans.quick, 'finished');
    expect(status.evidence.verdict).toBe('passed');
    await expect.poll(() => hints).toContain(id);

    await until('its stop', () => runtime.stop(id));
    await runtime.start(assignment, signal);
    expect(await runtime.observe(assignment)).toEqual(status);
  });

  test('leaves a workload to its successor, which finds the same one', async () => {
    const { assignment, id, status } = await begin(plans.endless, 'running');
    await runtime.close();
    runtime = place.newRuntime();
    await runtime.open(() => {});
    await runtime.start(assignment, signal);

    expect(await runtime.list()).toEqual([id]);
    expect(await runtime.observe(assignment)).toMatchObject({ state: 'running', handle: status.handle });
  });

  test('gives no evidence for a workload that was stopped, and lists it until it is removed', async () => {
    const { assignment, id } = await begin(plans.endless, 'running');
    await until('its stop', () => runtime.stop(id));
    expect((await runtime.observe(assignment)).state).toBe('lost');
    expect(await runtime.list()).toEqual([id]);

    await until('its removal', () => runtime.remove(id));
    expect(await runtime.list()).toEqual([]);
    expect(await runtime.observe(assignment)).toEqual({ state: 'absent' });
  });

  test('reports a workload that was killed as lost', async () => {
    const { assignment, id, status } = await begin(plans.endless, 'running');
    place.kill(id, status.handle);

    expect((await reaches(assignment, 'lost')).reason.code).toBe('workload_lost');
  });

  test('runs nothing for a session that has ended', async () => {
    const assignment = assign(plans.quick);

    await expect(runtime.start(assignment, AbortSignal.abort())).rejects.toThrow();
    expect(['absent', 'pending']).toContain((await runtime.observe(assignment)).state);
  });
});
