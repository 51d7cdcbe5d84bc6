import { assertEvent, assign, emit, setup } from 'xstate';
import { z } from 'zod';
import type { DesiredState } from '../messages/commands.ts';
import type { Report } from '../messages/observations.ts';
import { type Handle, handleSchema } from '../schemas/assignment.ts';
import { type Progress, progressSchema, reasonSchema } from '../schemas/evidence.ts';
import { idSchema, nameSchema } from '../schemas/names.ts';
import { reasonOf } from './check.ts';

/** How long stopping and cleaning up may take before people hear of it. */
const slotHeldLimitMs = 10 * 60_000;

export const executionContextSchema = z.object({
  id: idSchema,
  worker: nameSchema,
  handle: handleSchema.optional(),
  waitingFor: z.string().optional(),
  progress: progressSchema.optional(),
  report: z.enum(['evidence', 'stopped', 'lost']).optional(),
  reason: reasonSchema.optional(),
  reservedAt: z.number(),
  startedAt: z.number().optional(),
  releasedAt: z.number().optional(),
  /** When the slot counts as held too long. */
  overdueAt: z.number().optional(),
  heldTooLong: z.literal(true).optional(),
});

export type ExecutionContext = z.infer<typeof executionContextSchema>;

export type ExecutionEvent = { at: number } & (
  | { type: 'WAITING'; waitingFor: string }
  | { type: 'STARTED'; handle: Handle }
  | { type: 'PROGRESS'; progress: Progress }
  | { type: 'REPORTED'; report: Report }
  | { type: 'STOP' }
  | { type: 'GONE' }
  | { type: 'DEADLINE' }
  | { type: 'WORKER_REMOVED' }
);

export type ExecutionEffect =
  | { type: 'desiredState'; desiredState: Exclude<DesiredState, 'run'> }
  | { type: 'started' }
  | { type: 'reported'; report: Report }
  | { type: 'heldTooLong' }
  | { type: 'released' };

const execution = setup({
  types: {
    context: {} as ExecutionContext,
    input: {} as ExecutionContext,
    events: {} as ExecutionEvent,
    emitted: {} as ExecutionEffect,
  },
  guards: {
    overdue: ({ context, event }) => event.at >= (context.overdueAt ?? Infinity),
    newerProgress: ({ context, event }) => {
      assertEvent(event, 'PROGRESS');
      return event.progress.elapsedMs > (context.progress?.elapsedMs ?? -1);
    },
  },
  actions: {
    noteWaiting: assign(({ event }) => {
      assertEvent(event, 'WAITING');
      return { waitingFor: event.waitingFor };
    }),
    noteStart: assign(({ event }) => {
      assertEvent(event, 'STARTED');
      return { handle: event.handle, startedAt: event.at, waitingFor: undefined };
    }),
    noteProgress: assign(({ event }) => {
      assertEvent(event, 'PROGRESS');
      return { progress: event.progress };
    }),
    storeReport: assign(({ event }) => {
      assertEvent(event, 'REPORTED');
      const reason = reasonOf(event.report) ?? undefined;
      return { report: event.report.type, reason, waitingFor: undefined, progress: undefined };
    }),
    expectRelease: assign(({ context, event }) => ({
      overdueAt: context.heldTooLong ? undefined : (context.overdueAt ?? event.at + slotHeldLimitMs),
    })),
    noteHeld: assign({ overdueAt: undefined, heldTooLong: true }),
    noteRelease: assign(({ event }) => ({ releasedAt: event.at, overdueAt: undefined, handle: undefined })),
    askToStop: emit({ type: 'desiredState', desiredState: 'stop' }),
    approveCleanup: emit({ type: 'desiredState', desiredState: 'clean_up' }),
    announceStart: emit({ type: 'started' }),
    announceReport: emit(({ event }) => {
      assertEvent(event, 'REPORTED');
      return { type: 'reported', report: event.report };
    }),
    announceHeld: emit({ type: 'heldTooLong' }),
    announceRelease: emit({ type: 'released' }),
  },
});

const whileHeld = { WORKER_REMOVED: 'released' } as const;
const untilReported = { ...whileHeld, REPORTED: 'report_stored' } as const;
const whileWindingUp = { DEADLINE: { guard: 'overdue', actions: ['noteHeld', 'announceHeld'] } } as const;

export const executionMachine = execution.createMachine({
  id: 'execution',
  context: ({ input }) => input,
  initial: 'reserved',
  states: {
    reserved: {
      on: {
        WAITING: { actions: 'noteWaiting' },
        STARTED: { target: 'started', actions: ['noteStart', 'announceStart'] },
        STOP: 'stopping',
        ...untilReported,
      },
    },
    started: {
      on: {
        PROGRESS: { guard: 'newerProgress', actions: 'noteProgress' },
        STOP: 'stopping',
        ...untilReported,
      },
    },
    stopping: { entry: ['expectRelease', 'askToStop'], on: { ...untilReported, ...whileWindingUp } },
    // The approval leaves through the outbox of the write that stores the report, so it cannot come first.
    report_stored: { entry: ['storeReport', 'announceReport'], always: 'cleanup_approved' },
    cleanup_approved: {
      entry: ['expectRelease', 'approveCleanup'],
      on: { GONE: 'released', REPORTED: { actions: 'approveCleanup' }, ...whileHeld, ...whileWindingUp },
    },
    released: { type: 'final', entry: ['noteRelease', 'announceRelease'] },
  },
});
