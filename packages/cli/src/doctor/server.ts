// The links that lie in the control plane.
import { version } from '@restoreproof/service-kit/version';
import type { Finding, LastApply, ServerDiagnosis } from '@restoreproof/workflows/api';
import type { Client } from '../client/client.ts';
import { ApiError } from '../client/errors.ts';

export async function serverFindings(client: Client): Promise<Finding[]> {
  let server: ServerDiagnosis;
  try {
    server = await client.post('/v1/diagnosis');
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 503)) throw error;
    return [
      {
        link: 'Redis',
        status: 'broken',
        message: `The scheduler runs, and says: ${error.message.replace(/ Try again.*/, '')}`,
        remedy:
          "Start Redis, or mend RESTOREPROOF_REDIS_URL. The scheduler's log has the cause. It reconnects by itself.",
      },
    ];
  }

  const message = `Version ${server.version} answers at ${client.url}.`;
  const remedy = `This command is version ${version}. Install the same as the server.`;
  const scheduler: Finding =
    server.version === version
      ? { link: 'scheduler', status: 'ok', message }
      : { link: 'scheduler', status: 'warning', message, remedy };
  return [scheduler, ...server.findings];
}

export async function lastApplyFindings(client: Client): Promise<Finding[]> {
  const last = await client.get<LastApply>('last-apply').catch((error) => {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  });
  if (!last) return [];

  const link = 'last apply';
  const message = `Revision ${last.revision} ${last.status} at ${last.at}: ${last.message}`;
  if (last.status === 'succeeded') return [{ link, status: 'ok', message }];
  const remedy = 'Mend what that line names, and release again. Until then the earlier plans stay in force.';
  return [{ link, status: 'broken', message, remedy }];
}
