import { and, assertEvent, assign, emit, not, raise, setup } from 'xstate';
import { z } from 'zod';
import { type Reason, reasonSchema } from '../schemas/evidence.ts';
import { idSchema } from '../schemas/names.ts';

export const healthContextSchema = z.object({
  createdAt: z.number(),
  since: z.number(),
  /** Null when the plan never goes stale. */
  staleAfterMs: z.number().nullable(),
  newestPassedBackupAt: z.number().nullable(),
  /** When the latest check that passed or failed was created. Checks can finish out of order. */
  latestCheckAt: z.number(),
  failure: z.object({ checkId: idSchema, reason: reasonSchema, backupAt: z.number().nullable() }).nullable(),
});

export type HealthContext = z.infer<typeof healthContextSchema>;

export type HealthEvent = { at: number } & (
  | { type: 'PASSED'; checkCreatedAt: number; backupAt: number; named: boolean }
  | { type: 'FAILED'; checkCreatedAt: number; backupAt: number | null; checkId: string; reason: Reason }
  | { type: 'REVIEW' }
  | { type: 'RECONFIGURED'; staleAfterMs: number | null }
);

export type HealthEffect = { type: 'announce'; change: 'failing' | 'stale' | 'recovered' };

/** A new plan gets `staleAfter` for its first pass. */
export function staleAt({ staleAfterMs, newestPassedBackupAt, createdAt }: HealthContext): number | null {
  return staleAfterMs === null ? null : (newestPassedBackupAt ?? createdAt) + staleAfterMs;
}

const health = setup({
  types: {
    context: {} as HealthContext,
    input: {} as HealthContext,
    events: {} as HealthEvent,
    emitted: {} as HealthEffect,
  },
  guards: {
    hasFailure: ({ context }) => context.failure !== null,
    hasPass: ({ context }) => context.newestPassedBackupAt !== null,
    tooOld: ({ context, event }) => event.at >= (staleAt(context) ?? Infinity),
  },
  actions: {
    notePass: assign(({ context, event }) => {
      assertEvent(event, 'PASSED');
      const outOfOrder = event.checkCreatedAt < context.latestCheckAt;
      // Naming yesterday's good backup says nothing about today's bad one.
      const olderByChoice = event.named && event.backupAt < (context.failure?.backupAt ?? -Infinity);
      return {
        newestPassedBackupAt: Math.max(event.backupAt, context.newestPassedBackupAt ?? -Infinity),
        latestCheckAt: Math.max(event.checkCreatedAt, context.latestCheckAt),
        failure: outOfOrder || olderByChoice ? context.failure : null,
      };
    }),
    noteFailure: assign(({ context, event }) => {
      assertEvent(event, 'FAILED');
      if (event.checkCreatedAt < context.latestCheckAt) return {};
      const { checkId, reason, backupAt } = event;
      return { latestCheckAt: event.checkCreatedAt, failure: { checkId, reason, backupAt } };
    }),
    reconfigure: assign(({ event }) => {
      assertEvent(event, 'RECONFIGURED');
      return { staleAfterMs: event.staleAfterMs };
    }),
    review: raise(({ event }) => ({ type: 'REVIEW' as const, at: event.at })),
    noteChange: assign(({ event }) => ({ since: event.at })),
    announce: emit((_, change: HealthEffect['change']) => ({ type: 'announce', change })),
  },
});

function become<Target extends string>(target: Target, change: HealthEffect['change']) {
  return { target, actions: ['noteChange', { type: 'announce', params: change }] } as const;
}

// A failure says more than staleness does, so a failing plan stays failing until a check passes.
const fail = { guard: 'hasFailure', ...become('failing', 'failing') } as const;
const goStale = { guard: 'tooOld', ...become('stale', 'stale') } as const;

export const healthMachine = health.createMachine({
  id: 'health',
  context: ({ input }) => input,
  initial: 'unproven',
  on: {
    PASSED: { actions: ['notePass', 'review'] },
    FAILED: { actions: ['noteFailure', 'review'] },
    RECONFIGURED: { actions: ['reconfigure', 'review'] },
  },
  states: {
    unproven: {
      on: { REVIEW: [fail, goStale, { guard: 'hasPass', target: 'proven', actions: 'noteChange' }] },
    },
    proven: { on: { REVIEW: [fail, goStale] } },
    failing: {
      on: {
        REVIEW: [
          { guard: and([not('hasFailure'), 'tooOld']), ...become('stale', 'stale') },
          { guard: not('hasFailure'), ...become('proven', 'recovered') },
        ],
      },
    },
    stale: {
      on: {
        REVIEW: [
          fail,
          { guard: and([not('tooOld'), 'hasPass']), ...become('proven', 'recovered') },
          { guard: not('tooOld'), ...become('unproven', 'recovered') },
        ],
      },
    },
  },
});
