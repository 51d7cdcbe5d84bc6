import type { ChannelView } from '@restoreproof/workflows/api';
import { type DeliveryView, deliveryStatusSchema } from '@restoreproof/workflows/api';
import { idSchema, nameSchema } from '@restoreproof/workflows/schemas';
import { wordingOf } from '@restoreproof/workflows/wording';
import { type Command, Option } from 'commander';
import { serverOptions } from '../client/connect.ts';
import { exitCodes } from '../exit.ts';
import { limitOption, parsedBy } from '../options.ts';
import { relativeTime, stateText } from '../output/phrases.ts';
import { jsonOption } from '../output/print.ts';
import { details, table } from '../output/table.ts';
import type { Text } from '../output/text.ts';

export function define(command: Command): void {
  const client = serverOptions(command);
  const show = jsonOption(command);

  command
    .command('list', { isDefault: true })
    .description('list the channels, and how each is doing')
    .action(async () => show(await client().list<ChannelView>('channels'), channelTable));

  command
    .command('test')
    .description('send a test message; exits 1 when it does not arrive')
    .argument('<name>', 'the channel', parsedBy(nameSchema))
    .action(async (name: string) => {
      const delivery = await client().post<DeliveryView>(`channels/${name}/test`);
      const arrived = delivery.status === 'delivered';
      const cause = delivery.lastError ?? 'It still waits behind other messages, or for a Retry-After.';
      show(delivery, () => [
        arrived ? `Channel ${name} took the test message.` : `The test did not arrive. ${cause}`,
      ]);
      if (!arrived) process.exitCode = exitCodes.failed;
    });

  command
    .command('digest')
    .description('send a digest now; exits 1 when it does not arrive')
    .argument('<name>', 'the channel', parsedBy(nameSchema))
    .action(async (name: string) => {
      const delivery = await client().post<DeliveryView>(`channels/${name}/digest`);
      const { title, facts } = wordingOf(delivery.notification);
      const arrived = delivery.status === 'delivered';
      const outcome = arrived
        ? `Channel ${name} took it.`
        : `It has not arrived, and is tried again. ${delivery.lastError ?? ''}`;
      show(delivery, () => [title, ...details(Object.fromEntries(facts)), '', outcome]);
      if (!arrived) process.exitCode = exitCodes.failed;
    });

  command
    .command('deliveries')
    .description('list deliveries, newest first')
    .option('--channel <name>', 'only those to one channel', parsedBy(nameSchema))
    .addOption(
      new Option('--status <status>', 'only those with one status').choices(deliveryStatusSchema.options),
    )
    .addOption(limitOption())
    .action(async ({ limit, ...filter }: { limit: number; channel?: string; status?: string }) => {
      show(await client().list<DeliveryView>('deliveries', filter, limit), deliveryTable);
    });

  command
    .command('redeliver')
    .description('send a delivery again, under the same id')
    .argument('<id>', "the delivery's id", parsedBy(idSchema))
    .action(async (id: string) => {
      const delivery = await client().post<DeliveryView>(`deliveries/${id}/redeliver`);
      show(delivery, ({ channel }) => [`Delivery ${id} is on its way to channel ${channel} again.`]);
    });
}

function channelTable(channels: ChannelView[]): Text[] {
  return table(
    channels,
    {
      name: (channel) => channel.name,
      type: (channel) => channel.type,
      target: (channel) => channel.target,
      state: (channel) => stateText(channel.state),
      delivered: (channel) => channel.lastDeliveredAt && relativeTime(channel.lastDeliveredAt),
      pending: (channel) => String(channel.pending),
      undelivered: (channel) => String(channel.undelivered),
      error: (channel) => (channel.state === 'failing' ? channel.lastError?.message : null),
    },
    'No channels yet, so nobody hears of a bad backup. Add one to your configuration, and apply it.',
  );
}

function deliveryTable(deliveries: DeliveryView[]): Text[] {
  return table(
    deliveries,
    {
      id: (delivery) => delivery.id,
      channel: (delivery) => delivery.channel,
      status: (delivery) => stateText(delivery.status),
      created: (delivery) => relativeTime(delivery.createdAt),
      attempts: (delivery) => String(delivery.attempts),
      message: (delivery) => delivery.summary,
      'last error': (delivery) => delivery.lastError,
    },
    'No deliveries.',
  );
}
