import { applyOutcomeSchema, lastApplySchema } from '@restoreproof/workflows/api';
import { timestamp } from '@restoreproof/workflows/units';
import { Refusal } from '../../engine/refusal.ts';
import { lastApply, lastApplyId } from '../../state/tables.ts';
import { type Api, type ApiContext, inProject, projectParams } from '../context.ts';

export function lastApplyRoutes(api: Api, { store }: ApiContext): void {
  api.get(
    `${inProject}/last-apply`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'Show how the last reconcile ended',
        params: projectParams,
        response: { 200: lastApplySchema },
      },
    },
    async ({ params: { project } }) => {
      const outcome = await store.read(project).get(lastApply, lastApplyId);
      if (!outcome) throw new Refusal('not-found', `No reconcile has run in project ${project}.`);
      return outcome;
    },
  );

  api.put(
    `${inProject}/last-apply`,
    {
      config: { permission: 'configure' },
      schema: {
        summary: 'Record how a reconcile ended',
        params: projectParams,
        body: applyOutcomeSchema,
        response: { 200: lastApplySchema },
      },
    },
    ({ params: { project }, body }) =>
      store.transact(project, async (tx) => {
        const outcome = { ...body, at: timestamp(tx.now) };
        tx.put(lastApply, outcome);
        return outcome;
      }),
  );
}
