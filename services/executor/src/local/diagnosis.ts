// What stands between a plan and a verdict on this machine, by the rules that a start goes through.
import { access, constants, glob } from 'node:fs/promises';
import type { Finding } from '@restoreproof/workflows/api';
import type { Plan, Source } from '@restoreproof/workflows/schemas';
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
    requireAllowedSource(source, settings);
    admitCommands(plan, settings);
    await environmentFor(source, settings, {});
  } catch (error) {
    if (!(error instanceof StartRefused)) throw error;
    return { link, status: 'broken', message: error.reason.message, remedy: error.reason.remedy };
  }

  const path = pathOf(source);
  if (!path)
    return { link, status: 'ok', message: 'It is allowed here. Only a check shows whether it answers.' };
  if (await hasReadableMatch(path)) return { link, status: 'ok', message: `${path} is there.` };
  return {
    link,
    status: 'broken',
    message: `The worker can read nothing at ${path}.`,
    remedy:
      "Check the path, its mount and its permissions on the worker's machine, and that the backup job runs.",
  };
}

function pathOf(source: Source): string | undefined {
  if (source.type === 'file') return source.path;
  return 'repository' in source && source.repository.startsWith('/') ? source.repository : undefined;
}

async function hasReadableMatch(pattern: string): Promise<boolean> {
  const isReadable = (path: string) =>
    access(path, constants.R_OK).then(
      () => true,
      () => false,
    );
  if (await isReadable(pattern)) return true;
  for await (const match of glob(pattern)) {
    if (await isReadable(match)) return true;
  }
  return false;
}
