import type { Reader } from '@restoreproof/service-kit/state';
import { startingWith } from '@restoreproof/service-kit/state';
import {
  type Health,
  healthSchema,
  pageQuerySchema,
  planPageSchema,
  planViewSchema,
} from '@restoreproof/workflows/api';
import { type PlanRecord, pausePlan, rebaselinePlan } from '@restoreproof/workflows/records';
import { z } from 'zod';
import { removePlan } from '../../engine/apply.ts';
import { mustGet } from '../../engine/lookup.ts';
import { healthKey, index, plans } from '../../state/tables.ts';
import { planView } from '../../views/plan.ts';
import { type Api, type ApiContext, inProject, namedParams, noContent, projectParams } from '../context.ts';
import { indexPage } from '../paging.ts';
import { recordChange } from '../record-change.ts';

const actions: Record<string, { summary: string; act(plan: PlanRecord, at: number): PlanRecord }> = {
  pause: { summary: "Stop a plan's schedule", act: (plan, at) => pausePlan(plan, true, at) },
  resume: { summary: "Start a plan's schedule again", act: (plan, at) => pausePlan(plan, false, at) },
  rebaseline: {
    summary: "Accept the latest restore's totals as the baseline for shrinkage",
    act: rebaselinePlan,
  },
};

export function planRoutes(api: Api, { store }: ApiContext): void {
  api.get(
    `${inProject}/plans`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List plans, problems first',
        params: projectParams,
        querystring: pageQuerySchema.extend({
          health: healthSchema.optional(),
          search: z.string().max(100).optional().describe('Part of a name.'),
        }),
        response: { 200: planPageSchema },
      },
    },
    async ({ params, query }) => {
      const rows = store.read(params.project);
      const search = query.search?.trim().toLowerCase();
      const listing = {
        index: index.plansByHealth,
        ...(query.health && startingWith(healthKey[query.health])),
        matches: search ? (name: string) => name.toLowerCase().includes(search) : undefined,
      };
      const [page, totals] = await Promise.all([indexPage(rows, plans, listing, query), countPlans(rows)]);
      return { ...page, items: page.items.map(planView), totals };
    },
  );

  api.get(
    `${inProject}/plans/:name`,
    {
      config: { permission: 'read' },
      schema: { summary: 'Read a plan', params: namedParams, response: { 200: planViewSchema } },
    },
    async ({ params }) => planView(await mustGet(store.read(params.project), plans, params.name)),
  );

  api.delete(
    `${inProject}/plans/:name`,
    {
      config: { permission: 'operate' },
      schema: { summary: 'Remove a plan, and keep its checks', params: namedParams, response: noContent },
    },
    async ({ params: { project, name }, caller }, reply) => {
      await store.transact(project, async (tx) => {
        removePlan(tx, await mustGet(tx, plans, name));
        recordChange(tx, caller, 'plan.remove', name);
      });
      reply.status(204);
    },
  );

  for (const [action, { summary, act }] of Object.entries(actions)) {
    api.post(
      `${inProject}/plans/:name/${action}`,
      {
        config: { permission: 'operate' },
        schema: { summary, params: namedParams, response: { 200: planViewSchema } },
      },
      ({ params: { project, name }, caller }) =>
        store.transact(project, async (tx) => {
          const plan = act(await mustGet(tx, plans, name), tx.now);
          tx.put(plans, plan);
          recordChange(tx, caller, `plan.${action}`, name);
          return planView(plan);
        }),
    );
  }
}

async function countPlans(rows: Reader): Promise<Record<Health, number>> {
  const count = (health: Health) => rows.count(index.plansByHealth, startingWith(healthKey[health]));
  const [failing, stale, unproven, proven] = await Promise.all([
    count('failing'),
    count('stale'),
    count('unproven'),
    count('proven'),
  ]);
  return { failing, stale, unproven, proven };
}
