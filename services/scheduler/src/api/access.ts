import type { Role, TokenView } from '@restoreproof/workflows/api/token';
import type { FastifyRequest } from 'fastify';
import { Refusal } from '../engine/refusal.ts';
import { findToken } from '../tokens.ts';
import type { Api, ApiContext } from './context.ts';

/** What a route asks of its caller. */
export type Permission = 'public' | 'signed-in' | 'follow' | 'read' | 'run' | 'operate' | 'administer';

declare module 'fastify' {
  interface FastifyContextConfig {
    permission?: Permission;
  }
  interface FastifyRequest {
    caller: TokenView;
  }
}

const permissionsOf: Record<Role, Permission[]> = {
  trigger: ['signed-in', 'follow', 'run'],
  viewer: ['signed-in', 'follow', 'read'],
  operator: ['signed-in', 'follow', 'read', 'run', 'operate'],
  admin: ['signed-in', 'follow', 'read', 'run', 'operate', 'administer'],
};

/** Runs before the body is read, so a stranger costs no memory. A route that names no permission is for admins. */
export function guardRoutes(api: Api, context: ApiContext): void {
  api.decorateRequest('caller');
  api.addHook('onRequest', async (request) => {
    const { permission = 'administer' } = request.routeOptions.config;
    if (permission === 'public' || request.is404) return;

    request.caller = await authenticate(request, context);
    const { project } = request.params as { project?: string };
    authorise(request.caller, permission, project);
  });
}

async function authenticate(request: FastifyRequest, { store, adminToken }: ApiContext): Promise<TokenView> {
  const [, token] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '') ?? [];
  if (!token) {
    throw new Refusal(
      'unauthenticated',
      'Send a token as "Authorization: Bearer TOKEN", or set RESTOREPROOF_TOKEN.',
    );
  }

  await adminToken.ensure();
  const caller = await findToken(store, token);
  if (!caller)
    throw new Refusal('unauthenticated', 'The token is unknown or was revoked. Ask an admin for a new one.');
  return caller;
}

function authorise(caller: TokenView, permission: Permission, project: string | undefined): void {
  if (project !== undefined && caller.project !== null && caller.project !== project) {
    throw new Refusal('forbidden', `This token reaches only project ${caller.project}.`);
  }
  if (!permissionsOf[caller.role].includes(permission)) {
    const roles = Object.entries(permissionsOf).filter(([, permissions]) => permissions.includes(permission));
    const names = roles.map(([role]) => role).join(' or ');
    throw new Refusal('forbidden', `This token's role is ${caller.role}, and the request needs ${names}.`);
  }
}

export function requirePlanAccess({ plans }: TokenView, plan: string): void {
  if (plans && !plans.includes(plan)) {
    throw new Refusal('forbidden', `This token reaches only these plans: ${plans.join(', ')}.`);
  }
}
