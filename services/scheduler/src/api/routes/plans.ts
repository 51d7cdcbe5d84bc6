import type { Reader } from '@restoreproof/service-kit/state';
import { entryId, startingWith } from '@restoreproof/service-kit/state';
import {
  type Health,
  type PlanListItem,
  pageQuerySchema,
  planPageSchema,
  planSelectorQueryShape,
  planViewSchema,
  requiredPlanSelectorSchema,
  type TokenView,
} from '@restoreproof/workflows/api';
import { type PlanRecord, pausePlan, rebaselinePlan } from '@restoreproof/workflows/records';
import { z } from 'zod';
import { removePlan } from '../../engine/health.ts';
import { mustGet } from '../../engine/lookup.ts';
import type { SchedulerTransaction } from '../../engine/outbox.ts';
import { matchingEntries, requireNamedPlans, selectPlans } from '../../engine/selection.ts';
import { checks, healthKey, index, plans } from '../../state/tables.ts';
import { planView } from '../../views/plan.ts';
import type { Permission } from '../access.ts';
import { type Api, type ApiContext, inProject, namedParams, noContent, projectParams } from '../context.ts';
import { entryPage } from '../paging.ts';
import { recordChange } from '../record-change.ts';

/** A backup job may have queued any number of checks of one plan. */
const unfinishedRead = 20;

interface Action {
  summary: string;
  permission: Permission;
  act(plan: PlanRecord, at: number): PlanRecord;
}

const actions: Record<string, Action> = {
  pause: {
    summary: "Stop a plan's schedule",
    permission: 'operate',
    act: (plan, at) => pausePlan(plan, true, at),
  },
  resume: {
    summary: "Start a plan's schedule again",
    permission: 'operate',
    act: (plan, at) => pausePlan(plan, false, at),
  },
  rebaseline: {
    summary: "Accept the latest restore's counts as the baseline for shrinkage",
    permission: 'configure',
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
          ...planSelectorQueryShape,
          search: z.string().max(100).optional().describe('Part of a name.'),
        }),
        response: { 200: planPageSchema },
      },
    },
    async ({ params, query }) => {
      const rows = store.read(params.project);
      const search = query.search?.trim().toLowerCase() ?? '';
      await requireNamedPlans(rows, query);
      const entries = (await matchingEntries(rows, query)).filter((entry) =>
        entryId(entry).toLowerCase().includes(search),
      );
      const [page, totals] = await Promise.all([entryPage(rows, plans, entries, query), countPlans(rows)]);
      return { ...page, items: await Promise.all(page.items.map((plan) => listItemOf(rows, plan))), totals };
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
      config: { permission: 'configure' },
      schema: { summary: 'Remove a plan, and keep its checks', params: namedParams, response: noContent },
    },
    async ({ params: { project, name }, caller }, reply) => {
      await store.transact(project, async (tx) => {
        await removePlan(tx, await mustGet(tx, plans, name));
        recordChange(tx, caller, 'plan.remove', name);
      });
      reply.status(204);
    },
  );

  for (const [action, { summary, permission, act }] of Object.entries(actions)) {
    const actOn = (tx: SchedulerTransaction, caller: TokenView, before: PlanRecord) => {
      const plan = act(before, tx.now);
      tx.put(plans, plan);
      recordChange(tx, caller, `plan.${action}`, plan.definition.name);
      return planView(plan);
    };

    api.post(
      `${inProject}/plans/:name/${action}`,
      { config: { permission }, schema: { summary, params: namedParams, response: { 200: planViewSchema } } },
      ({ params: { project, name }, caller }) =>
        store.transact(project, async (tx) => actOn(tx, caller, await mustGet(tx, plans, name))),
    );

    api.post(
      `${inProject}/plans/${action}`,
      {
        config: { permission },
        schema: {
          summary: `${summary}, for each selected plan`,
          params: projectParams,
          body: z.strictObject({ plans: requiredPlanSelectorSchema }),
          response: { 200: z.object({ items: z.array(planViewSchema) }) },
        },
      },
      ({ params: { project }, body, caller }) =>
        store.transact(project, async (tx) => {
          const selected = await tx.getMany(plans, await selectPlans(tx, body.plans));
          return { items: selected.map((plan) => actOn(tx, caller, plan)) };
        }),
    );
  }
}

async function listItemOf(rows: Reader, plan: PlanRecord): Promise<PlanListItem> {
  const range = { ...startingWith(plan.definition.name), limit: unfinishedRead };
  const ids = (await rows.range(index.unfinishedChecks, range)).map(entryId);
  const unfinished = ids.length > 0 ? await rows.getMany(checks, ids) : [];
  const check = unfinished.find(({ value }) => value !== 'queued') ?? unfinished[0];
  return { ...planView(plan), unfinishedCheck: check ? { id: check.context.id, status: check.value } : null };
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
