import type { Reader } from '@restoreproof/service-kit/state';
import { evidenceRows } from '@restoreproof/service-kit/state';
import {
  actorName,
  type CheckView,
  checkListItemSchema,
  checkRequestSchema,
  checkViewSchema,
  isVerdict,
  memberChecksSchema,
  pageQuerySchema,
  pageSchema,
  requestedCheckSchema,
  requiredPlanSelectorSchema,
} from '@restoreproof/workflows/api';
import type { WorkerRecord } from '@restoreproof/workflows/records';
import { type CheckRecord, unreleasedExecution, wantsWorker } from '@restoreproof/workflows/records';
import { durationSchema } from '@restoreproof/workflows/schemas';
import { durationMs } from '@restoreproof/workflows/units';
import { z } from 'zod';
import { releaseCheck } from '../../engine/holds.ts';
import { mustGet } from '../../engine/lookup.ts';
import { cancelCheck, requestCheck } from '../../engine/requests.ts';
import { exactNames, selectPlans } from '../../engine/selection.ts';
import { checks, workers } from '../../state/tables.ts';
import { checkListItem, checkView } from '../../views/check.ts';
import { requirePlanAccess } from '../access.ts';
import { checkPage, checkQuerySchema, memberCheckPage } from '../check-listing.ts';
import { type Api, type ApiContext, idParams, inProject, projectParams } from '../context.ts';
import { recordChange } from '../record-change.ts';

const longestWaitMs = 300_000;

const waitQuerySchema = z.object({
  wait: durationSchema.optional().describe('Waits this long for a verdict, five minutes at most.'),
});

const keyHeaderSchema = z.looseObject({ 'idempotency-key': z.string().min(1).max(255).optional() });

export function checkRoutes(api: Api, { store, verdicts, settings }: ApiContext): void {
  const graceMs = settings.RESTOREPROOF_SILENCE_GRACE;

  /** Reads a check until it has a verdict, the wait is over or the caller has gone. */
  async function waitFor(rows: Reader, first: CheckRecord, wait: string | undefined, isGone: () => boolean) {
    const until = Date.now() + Math.min(wait ? durationMs(wait) : 0, longestWaitMs);
    let check = first;
    while (!isVerdict(check.value) && Date.now() < until && !isGone()) {
      await verdicts.next(check.context.id);
      check = await mustGet(rows, checks, check.context.id);
    }
    return viewOf(rows, check);
  }

  api.post(
    `${inProject}/checks`,
    {
      config: { permission: 'run', takesIdempotencyKey: true },
      schema: {
        summary: 'Enqueue a check',
        params: projectParams,
        querystring: waitQuerySchema,
        headers: keyHeaderSchema,
        body: checkRequestSchema,
        response: { 202: requestedCheckSchema },
      },
    },
    async ({ params: { project }, query, headers, body, caller, socket }, reply) => {
      await requirePlanAccess(store.read(project), caller, body.plan);
      const request = { ...body, by: actorName(caller), graceMs, idempotencyKey: headers['idempotency-key'] };
      const { check, replayed, allWorkers } = await store.transact(project, async (tx) => ({
        ...(await requestCheck(tx, request)),
        allWorkers: await tx.all(workers),
      }));

      reply.status(202).header('location', `/v1/projects/${project}/checks/${check.context.id}`);
      if (replayed) reply.header('idempotent-replayed', 'true');
      const view =
        query.wait || replayed
          ? await waitFor(store.read(project), check, query.wait, () => socket.destroyed)
          : checkView(project, check, allWorkers, null);
      return { ...view, replayed };
    },
  );

  api.post(
    `${inProject}/checks/batch`,
    {
      config: { permission: 'run', takesIdempotencyKey: true },
      schema: {
        summary: 'Enqueue a check of each selected plan, all or nothing',
        params: projectParams,
        headers: keyHeaderSchema,
        body: checkRequestSchema
          .omit({ plan: true, backup: true })
          .extend({ plans: requiredPlanSelectorSchema }),
        response: { 202: z.object({ items: z.array(requestedCheckSchema) }) },
      },
    },
    async ({ params: { project }, headers, body: { plans: selector, ...shared }, caller }, reply) => {
      for (const plan of exactNames(selector)) await requirePlanAccess(store.read(project), caller, plan);
      const key = headers['idempotency-key'];

      const { requested, allWorkers } = await store.transact(project, async (tx) => {
        const requested = [];
        for (const plan of await selectPlans(tx, selector, caller.plans)) {
          const idempotencyKey = key && `${key} ${plan}`;
          requested.push(
            await requestCheck(tx, { ...shared, plan, by: actorName(caller), graceMs, idempotencyKey }),
          );
        }
        return { requested, allWorkers: await tx.all(workers) };
      });

      const views = requested.map(async ({ check, replayed }) => ({
        ...(replayed
          ? await viewOf(store.read(project), check)
          : checkView(project, check, allWorkers, null)),
        replayed,
      }));
      reply.status(202);
      return { items: await Promise.all(views) };
    },
  );

  api.get(
    `${inProject}/checks`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List checks, newest first',
        params: projectParams,
        querystring: checkQuerySchema,
        response: { 200: pageSchema(checkListItemSchema) },
      },
    },
    async ({ params: { project }, query }) => {
      const rows = store.read(project);
      const page = await checkPage(rows, query, store.clockAndIds.now());
      const concerned = await workersConcerned(rows, page.items);
      return { ...page, items: page.items.map((check) => checkListItem(project, check, concerned)) };
    },
  );

  api.get(
    `${inProject}/checks/:id`,
    {
      config: { permission: 'follow' },
      schema: {
        summary: 'Read a check',
        params: idParams,
        querystring: waitQuerySchema,
        response: { 200: checkViewSchema },
      },
    },
    async ({ params, query, caller, socket }) => {
      const rows = store.read(params.project);
      const check = await mustGet(rows, checks, params.id);
      await requirePlanAccess(rows, caller, check.context.plan.name);
      return waitFor(rows, check, query.wait, () => socket.destroyed);
    },
  );

  api.get(
    `${inProject}/checks/:id/members`,
    {
      config: { permission: 'follow' },
      schema: {
        summary: "List the members' checks that a request for their fleet has started",
        params: idParams,
        querystring: pageQuerySchema,
        response: { 200: memberChecksSchema },
      },
    },
    async ({ params: { project, id }, query, caller }) => {
      const rows = store.read(project);
      const discovery = await mustGet(rows, checks, id);
      await requirePlanAccess(rows, caller, discovery.context.plan.name);

      const page = await memberCheckPage(rows, discovery, query);
      const concerned = await workersConcerned(rows, page.items);
      return { ...page, items: page.items.map((check) => checkListItem(project, check, concerned)) };
    },
  );

  api.post(
    `${inProject}/checks/:id/cancel`,
    {
      config: { permission: 'operate' },
      schema: { summary: 'Cancel a check', params: idParams, response: { 200: checkViewSchema } },
    },
    async ({ params: { project, id }, caller }) => {
      const check = await store.transact(project, async (tx) => {
        recordChange(tx, caller, 'check.cancel', id);
        return cancelCheck(tx, id, actorName(caller));
      });
      return viewOf(store.read(project), check);
    },
  );

  api.post(
    `${inProject}/checks/:id/release`,
    {
      config: { permission: 'operate' },
      schema: { summary: "End a check's hold early", params: idParams, response: { 200: checkViewSchema } },
    },
    async ({ params: { project, id }, caller }) => {
      const check = await store.transact(project, async (tx) => {
        recordChange(tx, caller, 'check.release', id);
        return releaseCheck(tx, id);
      });
      return viewOf(store.read(project), check);
    },
  );
}

/** The workers that explain why these checks wait. */
function workersConcerned(rows: Reader, shown: CheckRecord[]): Promise<WorkerRecord[]> {
  if (shown.some(wantsWorker)) return rows.all(workers);
  const holders = shown.flatMap((check) => unreleasedExecution(check)?.context.worker ?? []);
  return rows.getMany(workers, [...new Set(holders)]);
}

async function viewOf(rows: Reader, check: CheckRecord): Promise<CheckView> {
  const hasEvidence = check.measures !== undefined || check.hasLateEvidence;
  const [concerned, row] = await Promise.all([
    workersConcerned(rows, [check]),
    hasEvidence ? rows.get(evidenceRows, check.context.id) : undefined,
  ]);
  return checkView(rows.project, check, concerned, row?.evidence ?? null);
}
