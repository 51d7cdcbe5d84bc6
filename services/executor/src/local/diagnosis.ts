// What stands between a plan and a verdict on this machine, by the rules that a start goes through.
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { Problem, reasonFor } from '@restoreproof/verifier/problem';
import type { Finding } from '@restoreproof/workflows/api';
import { sourcesOf } from '@restoreproof/workflows/catalogue';
import { type Plan, type Source, taskOf } from '@restoreproof/workflows/schemas';
import { secretOf } from '../admission.ts';
import { StartRefused } from '../runtime.ts';
import { admitCommands, environmentFor, requireAllowedSource } from './admission.ts';
import type { LocalSettings } from './settings.ts';

export function diagnoseSandbox({ sandbox }: LocalSettings, problem: string | undefined): Finding {
  const link = 'sandbox';
  if (problem) return { link, status: 'broken', message: problem };
  if (sandbox) return { link, status: 'ok', message: 'Restores run inside bubblewrap.' };
  return {
    link,
    status: 'warning',
    message: 'It is turned off, so a backup can run commands on this machine.',
    remedy: 'Install bubblewrap, and start without --no-sandbox or "sandbox: false".',
  };
}

export async function diagnoseSource(plan: Plan, settings: LocalSettings): Promise<Finding> {
  const { name, source } = plan;
  const link = `source of ${name}`;
  try {
    for (const read of sourcesOf(plan)) requireAllowedSource(read, settings);
    admitCommands(plan, settings);
    await environmentFor({ secret: secretOf(plan) }, settings, {});
  } catch (error) {
    if (!(error instanceof StartRefused)) throw error;
    return { link, status: 'broken', message: error.reason.message, remedy: error.reason.remedy };
  }

  const path = pathOf(source);
  if (!path)
    return { link, status: 'ok', message: 'It is allowed here. Only a check shows whether it answers.' };
  try {
    return { link, status: 'ok', message: await tryReading(plan, path) };
  } catch (error) {
    const { code, message, remedy } = reasonFor(error);
    return {
      link,
      status: 'broken',
      message: code === 'no_backup' ? `The worker can read nothing at ${path}.` : message,
      remedy,
    };
  }
}

/** Says what it could read. A repository's backups are behind its tool and its password, which only a check uses. */
async function tryReading(plan: Plan, path: string): Promise<string> {
  if (plan.source.type !== 'file') {
    await readdir(path).catch(({ message }: Error) => {
      throw new Problem(
        'source_unreachable',
        message,
        "Check the path, its mount and its permissions on the worker's machine.",
      );
    });
    return `${path} is there. Only a check shows whether its backups can be read.`;
  }
  const { probeSource } = await import('@restoreproof/verifier/discover');
  const context = { privateFolder: tmpdir(), signal: new AbortController().signal };
  const { picked } = await probeSource(taskOf({ plan }), context);
  return `The worker can read ${picked}.`;
}

function pathOf(source: Source): string | undefined {
  if (source.type === 'file') return source.path;
  return 'repository' in source && source.repository.startsWith('/') ? source.repository : undefined;
}
