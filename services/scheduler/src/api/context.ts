import type { Environment } from '@restoreproof/service-kit/environment';
import type { Logger } from '@restoreproof/service-kit/log';
import type { Storage } from '@restoreproof/service-kit/state';
import type { Diagnosis } from '@restoreproof/workflows/api';
import { nameSchema } from '@restoreproof/workflows/schemas';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { AdminToken } from '../admin-token.ts';
import type { CheckMetrics } from '../metrics/check-metrics.ts';
import type { RedisUsers } from '../queues/redis-users.ts';
import type { Rosters } from '../queues/rosters.ts';
import type { WorkerLinks } from '../queues/worker-links.ts';
import type { SchedulerEnvironment } from '../settings.ts';
import type { SchedulerStore } from '../state/store.ts';
import type { VerdictWatch } from './verdict-watch.ts';

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** What routes work with. */
export interface ApiContext {
  store: SchedulerStore;
  /** Only for reading, except in an import: the reporter is the writer of its own state. */
  reporterStorage: Storage;
  rosters: Rosters;
  links: WorkerLinks;
  users: RedisUsers;
  verdicts: VerdictWatch;
  checkMetrics: CheckMetrics;
  /** How many messages no reporter has taken yet. */
  eventsWaiting(): Promise<number>;
  adminToken: AdminToken;
  settings: SchedulerEnvironment;
  environment: Environment;
  /** The address of the workers' Redis, as it goes into an identity. */
  publicRedisUrl: string;
  diagnoseServer(): Promise<Diagnosis>;
  log: Logger;
}

export const inProject = '/v1/projects/:project';

export const projectParams = z.object({ project: nameSchema });
export const namedParams = projectParams.extend({ name: nameSchema });
// Any text will do as an id: one that cannot exist is simply not found.
export const idParams = projectParams.extend({ id: z.string().max(100) });

export const noContent = { 204: z.undefined().describe('Done.') };
