import { expect, test } from 'vitest';
import { hasEnded, hasStarted, podLoss, podOf } from './pod-status.ts';

const running = { running: {} };
const exited = (exitCode, more = {}) => ({ terminated: { exitCode, ...more } });

function podWith(states, { status = {}, metadata = {} } = {}) {
  const containerStatuses = Object.entries(states).map(([name, state]) => ({ name, state }));
  return { metadata, status: { phase: 'Running', containerStatuses, ...status } };
}

test('an injected sidecar neither keeps a Pod alive nor holds back its start', () => {
  expect(hasEnded(podWith({ fetch: exited(0), restore: exited(0), sidecar: running }))).toBe(true);
  expect(hasStarted(podWith({ fetch: running, restore: running, sidecar: { waiting: {} } }))).toBe(true);
});

test("a Pod has not started while the database's image is being pulled", () => {
  expect(hasStarted(podWith({ fetch: running, restore: { waiting: { reason: 'ErrImagePull' } } }))).toBe(
    false,
  );
});

test('a Pod that is being deleted on a silent node may still run', () => {
  const deleted = (deletionGracePeriodSeconds) =>
    podWith(
      { fetch: exited(0), restore: running },
      { metadata: { deletionTimestamp: 'then', deletionGracePeriodSeconds } },
    );

  expect([hasEnded(deleted(5)), hasEnded(deleted(0))]).toEqual([false, true]);
});

test("of a Job's two Pods, only the recorded one counts, or else the first", () => {
  const pods = ['02', '01'].map((uid) => ({
    metadata: { uid, creationTimestamp: `2026-01-${uid}T00:00:00Z` },
  }));

  expect(podOf(pods, undefined).metadata.uid).toBe('01');
  expect(podOf(pods, { pod: '02' }).metadata.uid).toBe('02');
  expect(podOf(pods, { pod: '03' })).toBeUndefined();
});

const pastDeadline = {
  status: { conditions: [{ type: 'FailureTarget', status: 'True', reason: 'DeadlineExceeded' }] },
};
const evicted = { status: { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' } };
const notPulled = { waiting: { reason: 'ErrImagePull' } };
const noProgram = exited(128, { reason: 'StartError', message: 'no such file' });

test.for([
  [
    'out_of_memory',
    'fetch container',
    podWith({ fetch: exited(137, { reason: 'OOMKilled' }), restore: running }),
  ],
  ['workload_lost', 'low on memory', podWith({ fetch: exited(0), restore: exited(137) }, evicted)],
  ['timeout', 'deadline', podWith({ fetch: exited(0), restore: exited(143) }), pastDeadline],
  [
    'start_failed',
    'install container',
    podWith({ fetch: running, install: exited(143), restore: noProgram }),
  ],
  ['start_failed', 'ErrImagePull', podWith({ fetch: notPulled, install: notPulled, restore: noProgram })],
  [
    'start_failed',
    'format',
    podWith({ fetch: running, restore: exited(128, { reason: 'StartError', message: 'exec format' }) }),
  ],
  [
    'workload_lost',
    /no evidence\.$/,
    podWith({ fetch: exited(0), restore: exited(0, { message: 'a row of the dump' }) }),
  ],
])('a Pod without evidence is %s: %s', ([code, message, pod, job]) => {
  expect(podLoss(pod, job)).toMatchObject({ code, message: expect.stringMatching(message) });
});
