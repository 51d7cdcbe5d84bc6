import type { Role, TokenView } from '@restoreproof/workflows/api';
import { consoleHeader } from '@restoreproof/workflows/api';
import type { FastifyRequest } from 'fastify';
import { Refusal } from '../engine/refusal.ts';
import { findSignIn } from '../sign-ins.ts';
import { findTokenByHash, hashOf } from '../tokens.ts';
import type { Api, ApiContext } from './context.ts';

/** What a route asks of its caller. `operate` is what an alarm calls for; `configure` changes what is proved, or who hears. */
export type Permission =
  'public' | 'signed-in' | 'follow' | 'read' | 'run' | 'operate' | 'configure' | 'administer';

declare module 'fastify' {
  interface FastifyContextConfig {
    permission?: Permission;
  }
  interface FastifyRequest {
    caller: TokenView;
  }
}

export const signInCookie = 'restoreproof_sign_in';

const permissionsOf: Record<Role, Permission[]> = {
  trigger: ['signed-in', 'follow', 'run'],
  viewer: ['signed-in', 'follow', 'read'],
  responder: ['signed-in', 'follow', 'read', 'run', 'operate'],
  operator: ['signed-in', 'follow', 'read', 'run', 'operate', 'configure'],
  admin: ['signed-in', 'follow', 'read', 'run', 'operate', 'configure', 'administer'],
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

async function authenticate(request: FastifyRequest, context: ApiContext): Promise<TokenView> {
  const [, token] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '') ?? [];
  if (token) return callerWithToken(context, token);

  const secret = request.cookies[signInCookie];
  if (!secret) {
    throw new Refusal(
      'unauthenticated',
      'Send a token as "Authorization: Bearer TOKEN", or set RESTOREPROOF_TOKEN.',
    );
  }

  if (request.method !== 'GET' && request.method !== 'HEAD') requireOwnPage(request);
  const caller = await findSignIn(context.store, secret);
  if (!caller) throw new Refusal('unauthenticated', 'This sign-in has ended. Sign in again.');
  return caller;
}

export async function callerWithToken({ store, adminToken }: ApiContext, token: string): Promise<TokenView> {
  await adminToken.ensure();
  const caller = await findTokenByHash(store, hashOf(token));
  if (!caller)
    throw new Refusal('unauthenticated', 'The token is unknown or was revoked. Ask an admin for a new one.');
  return caller;
}

/**
 * Stops cross-site request forgery. A browser lets another origin's page add a header only after a CORS preflight,
 * which this server never grants. Sec-Fetch-Site still tells them apart behind a proxy that does grant one.
 */
export function requireOwnPage({ headers }: FastifyRequest): void {
  const site = headers['sec-fetch-site'] ?? 'same-origin';
  if (site !== 'same-origin' || !headers[consoleHeader]) {
    throw new Refusal(
      'forbidden',
      'Only the console\'s own pages may use its cookie. Send a token as "Authorization: Bearer TOKEN".',
    );
  }
}

function authorise(caller: TokenView, permission: Permission, project: string | undefined): void {
  if (project !== undefined && caller.project !== null && caller.project !== project) {
    throw new Refusal('forbidden', `This token reaches only project ${caller.project}.`);
  }
  requirePermission(caller, permission);
}

export function requirePermission(caller: TokenView, permission: Permission): void {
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
