// The routes that give a worker its way into Redis, and take it away.
import type { WorkerAddress } from '@restoreproof/service-kit/queue-names';
import { type RedisUser, withUser } from '@restoreproof/service-kit/redis-url';
import {
  type IssuedIdentity,
  identityRequestSchema,
  issuedIdentitySchema,
  workerRequestSchema,
  workerViewSchema,
} from '@restoreproof/workflows/api';
import type { Access, WorkerRecord } from '@restoreproof/workflows/records';
import type { SchedulerTransaction } from '../../engine/outbox.ts';
import { Refusal } from '../../engine/refusal.ts';
import { addWorker, changeAccess, removeWorker } from '../../engine/roster.ts';
import { projectNames, registerProject } from '../../projects.ts';
import { aclRules } from '../../queues/redis-users.ts';
import { type Api, type ApiContext, inProject, namedParams, noContent, projectParams } from '../context.ts';
import { recordChange } from '../record-change.ts';
import { showWorker } from '../show-worker.ts';

const config = { permission: 'administer' } as const;

export function identityRoutes(api: Api, context: ApiContext): void {
  const { store, rosters, users, publicRedisUrl, log } = context;

  /** Redis follows before the answer goes out, so a revoked identity is dead by then. */
  async function changeRoster<Result>(project: string, work: (tx: SchedulerTransaction) => Promise<Result>) {
    const result = await store.transact(project, work);
    try {
      await rosters.reconcileUsers(() => projectNames(store));
      await rosters.refresh(project);
    } catch (error) {
      // The change is stored, and an identity that is not handed over now is lost.
      log.warn({ cause: (error as Error).message }, 'Redis will follow a change of workers later');
    }
    return result;
  }

  async function grant(address: WorkerAddress, given: RedisUser | undefined) {
    if (given) return { access: { type: 'external', user: given } satisfies Access, user: given };

    await users.requireRights().catch((error: Error) => {
      throw new Refusal(
        'unavailable',
        `The scheduler cannot manage Redis users (${error.message}). If this Redis is hosted, make a user ` +
          `with these rules, and give it when you add the worker: ${aclRules(address).join(' ')}`,
      );
    });
    const { access, workerPassword } = users.newAccess(address);
    return { access, user: { username: access.user.username, password: workerPassword } };
  }

  async function issue(
    address: WorkerAddress,
    worker: WorkerRecord,
    user: RedisUser,
  ): Promise<IssuedIdentity> {
    return {
      worker: await showWorker(context, address.project, worker),
      identity: { version: 1, ...address, redisUrl: withUser(publicRedisUrl, user) },
      aclRules: aclRules(address).join(' '),
    };
  }

  api.post(
    `${inProject}/workers`,
    {
      config,
      schema: {
        summary: 'Add a worker, and issue its identity',
        params: projectParams,
        body: workerRequestSchema,
        response: { 201: issuedIdentitySchema },
      },
    },
    async ({ params: { project }, body: { name, redisUser, ...settings }, caller }, reply) => {
      const address = { project, worker: name };
      await registerProject(store, project);
      const { access, user } = await grant(address, redisUser);
      const worker = await changeRoster(project, async (tx) => {
        recordChange(tx, caller, 'worker.add', name);
        return addWorker(tx, name, settings, access);
      });
      reply.status(201);
      return issue(address, worker, user);
    },
  );

  api.post(
    `${inProject}/workers/:name/rotate`,
    {
      config,
      schema: {
        summary: 'Issue a new identity. The old one stops working',
        params: namedParams,
        body: identityRequestSchema.nullish(),
        response: { 200: issuedIdentitySchema },
      },
    },
    async ({ params: { project, name }, body, caller }) => {
      const address = { project, worker: name };
      const { access, user } = await grant(address, body?.redisUser);
      const worker = await changeRoster(project, async (tx) => {
        recordChange(tx, caller, 'worker.rotate', name);
        return changeAccess(tx, name, access);
      });
      return issue(address, worker, user);
    },
  );

  api.post(
    `${inProject}/workers/:name/revoke`,
    {
      config,
      schema: {
        summary: "Revoke a worker's identity. Its slots stay reserved",
        params: namedParams,
        response: { 200: workerViewSchema },
      },
    },
    async ({ params: { project, name }, caller }) => {
      const worker = await changeRoster(project, async (tx) => {
        recordChange(tx, caller, 'worker.revoke', name);
        return changeAccess(tx, name, { type: 'revoked' });
      });
      return showWorker(context, project, worker);
    },
  );

  api.delete(
    `${inProject}/workers/:name`,
    {
      config,
      schema: {
        summary: 'Remove a worker. Its slots are freed and its checks end',
        params: namedParams,
        response: noContent,
      },
    },
    async ({ params: { project, name }, caller }, reply) => {
      await changeRoster(project, async (tx) => {
        recordChange(tx, caller, 'worker.remove', name);
        await removeWorker(tx, name);
      });
      reply.status(204);
    },
  );
}
