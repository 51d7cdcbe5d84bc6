// What the executor knows of one execution, and what follows from it. Pure: the supervisor does the I/O.

import { maxReasonLength } from '@restoreproof/workflows/evidence-limits';
import type { DesiredState, ExecutionObservation, Report } from '@restoreproof/workflows/messages';
import type { Assignment, Handle, Progress, Reason } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import type { WorkloadStatus } from '../runtime.ts';
import {
  evidenceReport,
  lostReport,
  neverStarted,
  stoppedOnRequest,
  stoppedReport,
  vanished,
} from './reports.ts';

/** An execution that this executor looks after. */
export interface TrackedExecution {
  readonly executionId: string;
  readonly desiredState: DesiredState;
  /** The sequence number of the message that the desired state came from. */
  readonly sequence: number;
  /** The start deadline counts from here, on this process's own clock. */
  readonly learntAt: number;
  /** Missing for an orphan, and where a stop has overtaken its start. */
  readonly assignment?: Assignment | undefined;
  readonly created?: boolean;
  readonly handle?: Handle | undefined;
  readonly waitingFor?: string | undefined;
  readonly progress?: Progress | undefined;
  /** Why the executor itself gives up on the start. */
  readonly givenUp?: Reason;
  readonly report?: Report;
  readonly reportedAt?: number;
  readonly gone?: boolean;
}

export interface Instruction {
  executionId: string;
  desiredState: DesiredState;
  sequence: number;
  assignment?: Assignment;
}

/** The scheduler's newest word wins. It goes backwards only when a Redis failover made the scheduler forget. */
export function instruct(
  execution: TrackedExecution | undefined,
  instruction: Instruction,
  now: number,
): TrackedExecution {
  const { assignment = execution?.assignment } = instruction;
  const handle = execution?.handle ?? assignment?.handle;
  if (!execution) return { ...instruction, handle, learntAt: now };
  if (instruction.sequence < execution.sequence) return execution;

  const instructed = { ...execution, ...instruction, assignment, handle };
  const cleanupTakenBack = execution.desiredState === 'clean_up' && instruction.desiredState !== 'clean_up';
  if (!cleanupTakenBack || execution.report) return instructed;
  return { ...instructed, givenUp: vanished };
}

export type Action = 'start' | 'observe' | 'stop' | 'remove';

export function nextAction(execution: TrackedExecution): Action | undefined {
  if (execution.desiredState === 'clean_up') return execution.gone ? undefined : 'remove';
  if (execution.report) return undefined;
  if (execution.desiredState === 'stop' || execution.givenUp) return 'stop';
  return execution.created || execution.handle ? 'observe' : 'start';
}

export function observed(execution: TrackedExecution, status: WorkloadStatus, now: number): TrackedExecution {
  switch (status.state) {
    case 'absent':
      // Once it has run, it must never be created again.
      if (execution.handle) return reported(execution, lostReport(vanished, true), now);
      return stillWaiting({ ...execution, created: false }, execution.waitingFor, now);
    case 'pending':
      return stillWaiting(execution, status.waitingFor ?? execution.waitingFor, now);
    case 'running':
      return { ...execution, handle: status.handle, progress: status.progress ?? execution.progress };
    case 'finished':
      return reported({ ...execution, handle: status.handle }, evidenceReport(status.evidence), now);
    case 'lost':
      return reported(execution, lostReport(status.reason, execution.handle !== undefined), now);
  }
}

/** For a workload that has not started, whether the platform holds it back or cannot be asked. */
export function stillWaiting(
  execution: TrackedExecution,
  cause: string | undefined,
  now: number,
): TrackedExecution {
  const { assignment, handle, learntAt } = execution;
  if (!assignment || handle) return execution;

  const waiting = { ...execution, waitingFor: cause?.slice(0, maxReasonLength) };
  const { startTimeout } = assignment.plan;
  if (now < learntAt + durationMs(startTimeout)) return waiting;
  return { ...waiting, givenUp: neverStarted(startTimeout, cause) };
}

export function stopped(execution: TrackedExecution, now: number): TrackedExecution {
  const report = stoppedReport(execution.givenUp ?? stoppedOnRequest, execution.handle !== undefined);
  return reported(execution, report, now);
}

function reported(execution: TrackedExecution, report: Report, now: number): TrackedExecution {
  return { ...execution, report, reportedAt: now };
}

/** What the scheduler must hear, given what it has been told. With `told` left out, everything that it may lack. */
export function newsOf(execution: TrackedExecution, told?: TrackedExecution): ExecutionObservation[] {
  const { executionId, desiredState, handle, report, progress, waitingFor } = execution;
  if (desiredState === 'clean_up')
    return execution.gone && !told?.gone ? [{ type: 'gone', executionId }] : [];

  const news: ExecutionObservation[] = [];
  if (handle && !(told?.handle ?? execution.assignment?.handle))
    news.push({ type: 'started', executionId, handle });

  if (report) {
    if (!told?.report) news.push({ type: 'report', executionId, report });
  } else if (progress) {
    if (progress.elapsedMs !== told?.progress?.elapsedMs)
      news.push({ type: 'progress', executionId, progress });
  } else if (waitingFor && !handle && waitingFor !== told?.waitingFor) {
    news.push({ type: 'waiting', executionId, waitingFor });
  }
  return news;
}
