// What the executor knows of one execution, and what follows from it. Pure: the supervisor does the I/O.
import type { Wish } from '@restoreproof/workflows/messages/commands';
import type { ExecutionObservation, Report } from '@restoreproof/workflows/messages/observations';
import type { Assignment, Handle } from '@restoreproof/workflows/schemas/assignment';
import { maxReasonLength, type Progress, type Reason } from '@restoreproof/workflows/schemas/evidence';
import { durationMs } from '@restoreproof/workflows/schemas/quantities';
import type { WorkloadStatus } from '../runtime.ts';
import {
  evidenceReport,
  lostReport,
  neverStarted,
  stoppedOnRequest,
  stoppedReport,
  vanished,
} from './reports.ts';

/** An execution in this executor's charge. */
export interface Charge {
  readonly executionId: string;
  readonly wish: Wish;
  /** The sequence number of the message that the wish came from. */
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
  wish: Wish;
  sequence: number;
  assignment?: Assignment;
}

/** The scheduler's newest word wins. It goes backwards only when a Redis failover made the scheduler forget. */
export function instruct(charge: Charge | undefined, instruction: Instruction, now: number): Charge {
  const { assignment = charge?.assignment } = instruction;
  const handle = charge?.handle ?? assignment?.handle;
  if (!charge) return { ...instruction, handle, learntAt: now };
  if (instruction.sequence < charge.sequence) return charge;

  const instructed = { ...charge, ...instruction, assignment, handle };
  const cleanupTakenBack = charge.wish === 'clean_up' && instruction.wish !== 'clean_up';
  if (!cleanupTakenBack || charge.report) return instructed;
  return { ...instructed, givenUp: vanished };
}

export type Action = 'start' | 'observe' | 'stop' | 'remove';

export function nextAction(charge: Charge): Action | undefined {
  if (charge.wish === 'clean_up') return charge.gone ? undefined : 'remove';
  if (charge.report) return undefined;
  if (charge.wish === 'stop' || charge.givenUp) return 'stop';
  return charge.created || charge.handle ? 'observe' : 'start';
}

export function observed(charge: Charge, status: WorkloadStatus, now: number): Charge {
  switch (status.state) {
    case 'absent':
      // Once it has run, it must never be created again.
      if (charge.handle) return reported(charge, lostReport(vanished, true), now);
      return stillWaiting({ ...charge, created: false }, charge.waitingFor, now);
    case 'pending':
      return stillWaiting(charge, status.waitingFor ?? charge.waitingFor, now);
    case 'running':
      return { ...charge, handle: status.handle, progress: status.progress ?? charge.progress };
    case 'finished':
      return reported({ ...charge, handle: status.handle }, evidenceReport(status.evidence), now);
    case 'lost':
      return reported(charge, lostReport(status.reason, charge.handle !== undefined), now);
  }
}

/** For a workload that has not started, whether the platform holds it back or cannot be asked. */
export function stillWaiting(charge: Charge, cause: string | undefined, now: number): Charge {
  const { assignment, handle, learntAt } = charge;
  if (!assignment || handle) return charge;

  const waiting = { ...charge, waitingFor: cause?.slice(0, maxReasonLength) };
  const { startTimeout } = assignment.plan;
  if (now < learntAt + durationMs(startTimeout)) return waiting;
  return { ...waiting, givenUp: neverStarted(startTimeout, cause) };
}

export function stopped(charge: Charge, now: number): Charge {
  const report = stoppedReport(charge.givenUp ?? stoppedOnRequest, charge.handle !== undefined);
  return reported(charge, report, now);
}

function reported(charge: Charge, report: Report, now: number): Charge {
  return { ...charge, report, reportedAt: now };
}

/** What the scheduler must hear, given what it has been told. With `told` left out, everything that it may lack. */
export function newsOf(charge: Charge, told?: Charge): ExecutionObservation[] {
  const { executionId, wish, handle, report, progress, waitingFor } = charge;
  if (wish === 'clean_up') return charge.gone && !told?.gone ? [{ type: 'gone', executionId }] : [];

  const news: ExecutionObservation[] = [];
  if (handle && !(told?.handle ?? charge.assignment?.handle))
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
