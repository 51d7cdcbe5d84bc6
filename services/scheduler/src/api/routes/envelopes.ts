import { envelopeOf, envelopes, publicKeys, Reader, serverScope } from '@restoreproof/service-kit/state';
import {
  envelopeSchema,
  isVerdict,
  pageQuerySchema,
  pageSchema,
  signingKeyViewSchema,
} from '@restoreproof/workflows/api';
import { mustGet } from '../../engine/lookup.ts';
import { Refusal } from '../../engine/refusal.ts';
import { checks } from '../../state/tables.ts';
import { requirePlanAccess } from '../access.ts';
import { type Api, type ApiContext, idParams, inProject } from '../context.ts';
import { namePage } from '../paging.ts';

export function envelopeRoutes(api: Api, { store, reporterStorage }: ApiContext): void {
  api.get(
    `${inProject}/checks/:id/envelope`,
    {
      config: { permission: 'follow' },
      schema: {
        summary: "Read a finished check's signed envelope",
        params: idParams,
        response: { 200: envelopeSchema },
      },
    },
    async ({ params: { project, id }, caller }) => {
      const check = await mustGet(store.read(project), checks, id);
      await requirePlanAccess(store.read(project), caller, check.context.plan.name);
      if (!isVerdict(check.value))
        throw new Refusal('conflict', `Check ${id} is signed once it has its verdict.`);

      const row = await new Reader(reporterStorage, project).get(envelopes, id);
      if (row) return envelopeOf(row);
      throw new Refusal(
        'unavailable',
        `Check ${id} is not signed yet. Try again, and see that a reporter runs.`,
      );
    },
  );

  api.get(
    '/v1/signing-keys',
    {
      config: { permission: 'public' },
      schema: {
        summary: 'List the public keys that have signed envelopes and webhooks, oldest first',
        querystring: pageQuerySchema,
        response: { 200: pageSchema(signingKeyViewSchema) },
      },
    },
    async ({ query }) => {
      const keys = await new Reader(reporterStorage, serverScope).all(publicKeys);
      return namePage(keys, ({ firstUsedAt, id }) => `${firstUsedAt} ${id}`, query);
    },
  );
}
