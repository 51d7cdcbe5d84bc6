import { channels, Reader } from '@restoreproof/service-kit/state';
import {
  actorName,
  channelViewSchema,
  deliveryViewSchema,
  pageQuerySchema,
  pageSchema,
} from '@restoreproof/workflows/api';
import { digestUntilNow, sendDigest } from '../../digest/send.ts';
import { mustGet } from '../../engine/lookup.ts';
import { Refusal } from '../../engine/refusal.ts';
import { channelView } from '../../views/channel.ts';
import { awaitDelivery } from '../await-delivery.ts';
import { readChannelWarnings } from '../channel-warnings.ts';
import { type Api, type ApiContext, inProject, namedParams, projectParams } from '../context.ts';
import { namePage } from '../paging.ts';
import { recordChange } from '../record-change.ts';

export function channelRoutes(api: Api, { store, reporterStorage }: ApiContext): void {
  const reporterRows = (project: string) => new Reader(reporterStorage, project);

  api.get(
    `${inProject}/channels`,
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List channels',
        params: projectParams,
        querystring: pageQuerySchema,
        response: { 200: pageSchema(channelViewSchema) },
      },
    },
    async ({ params: { project }, query }) => {
      const page = namePage(await store.read(project).all(channels), channels.id, query);
      const warningsOf = await readChannelWarnings(reporterStorage, project);
      const items = await Promise.all(
        page.items.map((row) => channelView(reporterRows(project), row, warningsOf)),
      );
      return { ...page, items };
    },
  );

  api.get(
    `${inProject}/channels/:name`,
    {
      config: { permission: 'read' },
      schema: { summary: 'Read a channel', params: namedParams, response: { 200: channelViewSchema } },
    },
    async ({ params: { project, name } }) =>
      channelView(
        reporterRows(project),
        await mustGet(store.read(project), channels, name),
        await readChannelWarnings(reporterStorage, project),
      ),
  );

  api.post(
    `${inProject}/channels/:name/test`,
    {
      config: { permission: 'operate' },
      schema: {
        summary: 'Send a test message, once, and wait for the outcome',
        params: namedParams,
        response: { 200: deliveryViewSchema },
      },
    },
    async ({ params: { project, name }, caller }) => {
      const id = await store.transact(project, async (tx) => {
        await mustGet(tx, channels, name);
        const data = { channel: name, deliveryId: tx.newId(), by: actorName(caller) };
        tx.emit({ type: 'event', occurrence: { type: 'channel.test', data } });
        recordChange(tx, caller, 'channel.test', name);
        return data.deliveryId;
      });
      return awaitDelivery(reporterRows(project), { id, round: 1 }, ({ status }) => status !== 'pending');
    },
  );

  api.post(
    `${inProject}/channels/:name/digest`,
    {
      config: { permission: 'operate' },
      schema: {
        summary: 'Send a digest now, and wait for its first attempt',
        params: namedParams,
        response: { 200: deliveryViewSchema },
      },
    },
    async ({ params: { project, name }, caller }) => {
      const { type } = (await mustGet(store.read(project), channels, name)).definition;
      if (type === 'ping' || type === 'pagerduty') {
        throw new Refusal('invalid', `A ${type} channel takes no digest. Name one that people read.`);
      }
      const digest = await digestUntilNow(store, project, name);
      const id = await store.transact(project, async (tx) => {
        recordChange(tx, caller, 'channel.digest', name);
        return sendDigest(tx, digest);
      });
      const wasTried = ({ status, lastError }: { status: string; lastError: string | null }) =>
        status !== 'pending' || lastError !== null;
      return awaitDelivery(reporterRows(project), { id, round: 1 }, wasTried);
    },
  );
}
