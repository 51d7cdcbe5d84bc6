import { serverScope } from '@restoreproof/service-kit/state';
import { z } from 'zod';
import type { Api, ApiContext } from '../context.ts';

const config = { permission: 'public' } as const;
const response = { 200: z.object({ status: z.literal('ok') }) };
const ok = { status: 'ok' } as const;

export function healthRoutes(api: Api, { store, adminToken }: ApiContext): void {
  api.get('/healthz', { config, schema: { summary: 'The process is alive', response } }, async () => ok);

  api.get('/readyz', { config, schema: { summary: 'Redis answers', response } }, async () => {
    await store.storage.revision(serverScope);
    await adminToken.ensure();
    return ok;
  });
}
