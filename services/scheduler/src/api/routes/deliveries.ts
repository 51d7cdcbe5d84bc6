import { deliveries, Reader, type Rows, reporterIndex, startingWith } from '@restoreproof/service-kit/state';
import {
  type DeliveryStatus,
  deliveryStatusSchema,
  deliveryViewSchema,
  pageQuerySchema,
  pageSchema,
} from '@restoreproof/workflows/api';
import { type DeliveryRecord, repeatRefusal } from '@restoreproof/workflows/records';
import { nameSchema } from '@restoreproof/workflows/schemas';
import { Refusal } from '../../engine/refusal.ts';
import { deliveryView } from '../../views/delivery.ts';
import { awaitDelivery } from '../await-delivery.ts';
import { type Api, type ApiContext, idParams, inProject, projectParams } from '../context.ts';
import { indexPage } from '../paging.ts';
import { recordChange } from '../record-change.ts';

export function deliveryRoutes(api: Api, { store, reporterStorage }: ApiContext): void {
  const reporterRows = (project: string) => new Reader(reporterStorage, project);

  api.get(
    `${inProject}/deliveries`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List deliveries, newest first',
        params: projectParams,
        querystring: pageQuerySchema.extend({
          channel: nameSchema.optional(),
          status: deliveryStatusSchema.optional(),
        }),
        response: { 200: pageSchema(deliveryViewSchema) },
      },
    },
    async ({ params: { project }, query }) => {
      const listing = { ...listingOf(query), descending: true };
      const page = await indexPage(reporterRows(project), deliveries, listing, query);
      return { ...page, items: page.items.map(deliveryView) };
    },
  );

  api.get(
    `${inProject}/deliveries/:id`,
    {
      config: { permission: 'read' },
      schema: { summary: 'Read a delivery', params: idParams, response: { 200: deliveryViewSchema } },
    },
    async ({ params }) => deliveryView(await mustGetDelivery(reporterRows(params.project), params.id)),
  );

  api.post(
    `${inProject}/deliveries/:id/redeliver`,
    {
      config: { permission: 'operate' },
      schema: {
        summary: 'Send a delivery again, under the same id',
        params: idParams,
        response: { 202: deliveryViewSchema },
      },
    },
    async ({ params: { project, id }, caller }, reply) => {
      const rows = reporterRows(project);
      const delivery = await mustGetDelivery(rows, id);
      const refusal = repeatRefusal(delivery);
      if (refusal) throw new Refusal('conflict', refusal);

      const round = delivery.round.number + 1;
      await store.transact(project, async (tx) => {
        tx.emit({ type: 'event', occurrence: { type: 'delivery.repeat', data: { deliveryId: id, round } } });
        recordChange(tx, caller, 'delivery.redeliver', id);
      });
      reply.status(202);
      return awaitDelivery(rows, { id, round }, () => true);
    },
  );
}

async function mustGetDelivery(rows: Rows, id: string): Promise<DeliveryRecord> {
  const delivery = await rows.get(deliveries, id);
  if (delivery) return delivery;
  throw new Refusal(
    'not-found',
    `Project ${rows.project} has no delivery "${id}". \`restoreproof channels deliveries\` lists those it has.`,
  );
}

function listingOf({
  channel,
  status,
}: {
  channel?: string | undefined;
  status?: DeliveryStatus | undefined;
}) {
  if (channel && status) {
    return { index: reporterIndex.deliveriesByChannelAndStatus, ...startingWith(`${channel} ${status}`) };
  }
  if (channel) return { index: reporterIndex.deliveriesByChannel, ...startingWith(channel) };
  if (status) return { index: reporterIndex.deliveriesByStatus, ...startingWith(status) };
  return { index: reporterIndex.deliveries };
}
