import type { Rows } from '@restoreproof/service-kit/state';
import {
  callerSchema,
  everyProject,
  issuedTokenSchema,
  pageQuerySchema,
  pageSchema,
  tokenRequestSchema,
  tokenViewSchema,
} from '@restoreproof/workflows/api';
import { nameSchema } from '@restoreproof/workflows/schemas';
import { z } from 'zod';
import { projectNames, registerProject } from '../../projects.ts';
import { plans } from '../../state/tables.ts';
import { issueToken, listTokens, revokeToken } from '../../tokens.ts';
import { type Api, type ApiContext, idParams, inProject, noContent, projectParams } from '../context.ts';
import { namePage } from '../paging.ts';
import { fieldsOf, recordChange } from '../record-change.ts';

export function tokenRoutes(api: Api, { store }: ApiContext): void {
  api.get(
    '/v1/whoami',
    {
      config: { permission: 'signed-in' },
      schema: { summary: 'Read who the caller is', response: { 200: callerSchema } },
    },
    async ({ caller }) => caller,
  );

  api.get(
    '/v1/projects',
    {
      config: { permission: 'signed-in' },
      schema: {
        summary: 'List the projects that the caller reaches',
        querystring: pageQuerySchema,
        response: { 200: pageSchema(z.object({ name: nameSchema })) },
      },
    },
    async ({ caller, query }) => {
      const reached = caller.roles ? Object.keys(caller.roles) : [caller.project ?? everyProject];
      const names = reached.includes(everyProject) ? await projectNames(store) : reached;
      const projects = names.map((name) => ({ name }));
      return namePage(projects, ({ name }) => name, query);
    },
  );

  api.get(
    `${inProject}/tokens`,
    {
      config: { permission: 'administer' },
      schema: {
        summary: 'List tokens',
        params: projectParams,
        querystring: pageQuerySchema,
        response: { 200: pageSchema(tokenViewSchema) },
      },
    },
    async ({ params, query }) => namePage(await listTokens(store, params.project), ({ name }) => name, query),
  );

  api.post(
    `${inProject}/tokens`,
    {
      config: { permission: 'administer' },
      schema: {
        summary: 'Create a token',
        params: projectParams,
        body: tokenRequestSchema,
        response: { 201: issuedTokenSchema },
      },
    },
    async ({ params: { project }, body, caller }, reply) => {
      await registerProject(store, project);
      const warnings = await missingPlanWarnings(store.read(project), body.plans ?? []);
      const issued = await issueToken(store, project, body);
      const { id, role, plans, expiresAt } = issued;
      const fields = fieldsOf({ id, role, plans, expiresAt }, 'to');
      await store.transact(project, async (tx) =>
        recordChange(tx, caller, 'token.create', issued.name, fields),
      );
      reply.status(201);
      return { ...issued, warnings };
    },
  );

  api.delete(
    `${inProject}/tokens/:id`,
    {
      config: { permission: 'administer' },
      schema: { summary: 'Revoke a token, by its id or name', params: idParams, response: noContent },
    },
    async ({ params: { project, id }, caller }, reply) => {
      const { name, project: _project, ...token } = await revokeToken(store, project, id);
      await store.transact(project, async (tx) =>
        recordChange(tx, caller, 'token.revoke', name, fieldsOf(token, 'from')),
      );
      reply.status(204);
    },
  );
}

/** Only a warning, since a pipeline may make the token before it applies the plan. */
async function missingPlanWarnings(rows: Rows, names: string[]): Promise<string[]> {
  const present = (await rows.getMany(plans, names)).map(plans.id);
  return names
    .filter((name) => !present.includes(name))
    .map(
      (name) =>
        `Project ${rows.project} has no plan "${name}", so the token cannot run it. Check the name, or apply that plan.`,
    );
}
