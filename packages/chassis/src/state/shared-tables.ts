// The scheduler's tables that the reporter reads too.
import { channelSchema } from '@restoreproof/workflows/schemas/channel';
import { nameSchema } from '@restoreproof/workflows/schemas/names';
import { z } from 'zod';
import type { Table } from './table.ts';

const projectRowSchema = z.object({ name: nameSchema });

/** In the server's scope. */
export const projects: Table<z.infer<typeof projectRowSchema>> = {
  name: 'projects',
  schema: projectRowSchema,
  id: (project) => project.name,
};

const channelRowSchema = z.object({ definition: channelSchema, owner: nameSchema });

export type ChannelRow = z.infer<typeof channelRowSchema>;

export const channels: Table<ChannelRow> = {
  name: 'channels',
  schema: channelRowSchema,
  id: (channel) => channel.definition.name,
};
