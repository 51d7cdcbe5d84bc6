import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { SourceListing } from '@restoreproof/workflows/api';
import { type Plan, taskOf } from '@restoreproof/workflows/schemas';
import { environmentFor, requireAllowedSource } from './admission.ts';
import type { LocalSettings } from './settings.ts';

const maxListingBytes = 16_000_000;

/** In a process of its own, which gets the credentials and the limits that a check of the plan would. */
export async function listLocally(
  plan: Plan,
  timeoutMs: number,
  { settings, verifier }: { settings: LocalSettings; verifier: string },
): Promise<SourceListing> {
  requireAllowedSource(plan.source, settings);
  const environment = await environmentFor(plan.source, settings, process.env);
  const { stdout } = await promisify(execFile)(process.execPath, [verifier, 'list'], {
    env: { ...environment, RESTOREPROOF_TASK: JSON.stringify(taskOf({ plan })) },
    timeout: timeoutMs,
    maxBuffer: maxListingBytes,
  });
  return JSON.parse(stdout);
}
