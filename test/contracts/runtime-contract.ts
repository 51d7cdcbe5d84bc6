import { randomId } from '@restoreproof/service-kit/ids';
import { holdSchema, planSchema } from '@restoreproof/workflows/schemas';
import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';

const { signal } = new AbortController();

const assign = (plan) => ({
  executionId: randomId(),
  checkId: randomId(),
  attempt: 1,
  plan: planSchema.parse(plan),
});

/**
 * What the executor relies on in every runtime. `newPlace` gives one worker's place: `newRuntime()`, `kill(id, handle)`
 * and two `plans`, a `quick` one that passes and an `endless` one. Its tests may run concurrently.
 */
export function runtimeContract(newPlace, pace = {}) {
  const eventually = (what, probe) => until(what, probe, pace);

  async function open({ onTestFinished }, place = newPlace()) {
    const runtime = place.newRuntime();
    const hints = [];
    await runtime.open((id) => hints.push(id));
    onTestFinished(async () => {
      for (const id of await runtime.list()) await eventually('its removal', () => runtime.remove(id));
      await runtime.close();
    });

    const reaches = (assignment, state) =>
      eventually(state, async () => {
        const status = await runtime.observe(assignment);
        return status.state === state && status;
      });

    async function begin(plan, state, more = {}) {
      const assignment = assign({ ...place.plans[plan], ...more });
      await runtime.start(assignment, signal);
      return { assignment, id: assignment.executionId, status: await reaches(assignment, state) };
    }

    return { place, runtime, hints, reaches, begin };
  }

  test('knows nothing of an execution that it never started', async (context) => {
    const { runtime, place } = await open(context);
    const assignment = assign(place.plans.quick);

    expect(await runtime.observe(assignment)).toEqual({ state: 'absent' });
    expect(await runtime.stop(assignment.executionId)).toBe(true);
    expect(await runtime.remove(assignment.executionId)).toBe(true);
  });

  test('hints at the end of a workload, and keeps its evidence through a stop and a second start', async (context) => {
    const { runtime, hints, begin } = await open(context);
    const { assignment, id, status } = await begin('quick', 'finished');
    expect(status.evidence.verdict).toBe('passed');
    await eventually('a hint', () => hints.includes(id));

    await eventually('its stop', () => runtime.stop(id));
    await runtime.start(assignment, signal);
    expect(await runtime.observe(assignment)).toEqual(status);
  });

  test('leaves a workload to its successor, which finds the same one', async (context) => {
    const first = await open(context);
    const { assignment, id, status } = await first.begin('endless', 'running');
    await first.runtime.close();
    const { runtime } = await open(context, first.place);
    await runtime.start(assignment, signal);

    expect(await runtime.list()).toEqual([id]);
    expect(await runtime.observe(assignment)).toMatchObject({ state: 'running', handle: status.handle });
  });

  test('gives no evidence for a workload that was stopped, and lists it until it is removed', async (context) => {
    const { runtime, begin } = await open(context);
    const { assignment, id } = await begin('endless', 'running');
    await eventually('its stop', () => runtime.stop(id));
    expect((await runtime.observe(assignment)).state).toBe('lost');
    expect(await runtime.list()).toEqual([id]);

    await eventually('its removal', () => runtime.remove(id));
    expect(await runtime.list()).toEqual([]);
    expect(await runtime.observe(assignment)).toEqual({ state: 'absent' });
  });

  test('gives the evidence of a held workload at once, and the same when a stop has ended its hold', async (context) => {
    const { runtime, begin } = await open(context);
    const { assignment, id, status } = await begin('quick', 'finished', { keep: { for: '1h' } });
    expect(holdSchema.parse(status.hold).remainingMs).toBeGreaterThan(0);
    expect(await runtime.isHolding(assignment)).toBe(true);

    await eventually('its stop', () => runtime.stop(id));
    await eventually('the end of its hold', async () => !(await runtime.isHolding(assignment)));
    const { evidence, hold } = await runtime.observe(assignment);
    expect([evidence.verdict, hold]).toEqual(['passed', undefined]);
  });

  test('reports a workload that was killed as lost', async (context) => {
    const { place, begin, reaches } = await open(context);
    const { assignment, id, status } = await begin('endless', 'running');
    await place.kill(id, status.handle);

    expect((await reaches(assignment, 'lost')).reason.code).toBe('workload_lost');
  });

  test('runs nothing for a session that has ended', async (context) => {
    const { runtime, place } = await open(context);
    const assignment = assign(place.plans.quick);

    await expect(runtime.start(assignment, AbortSignal.abort())).rejects.toThrow();
    expect(['absent', 'pending']).toContain((await runtime.observe(assignment)).state);
  });
}
