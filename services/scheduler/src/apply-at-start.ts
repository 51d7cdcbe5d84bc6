import { StorageUnavailableError } from '@restoreproof/service-kit/state';
import { applyRequestSchema } from '@restoreproof/workflows/api';
import type { Configuration } from '@restoreproof/workflows/schemas';
import { apply } from './engine/apply.ts';
import { Refusal } from './engine/refusal.ts';
import { registerProject } from './projects.ts';
import type { SchedulerStore } from './state/store.ts';

/** For `up -f`, which holds no token to call the API with. */
export async function applyAtStart(
  store: SchedulerStore,
  { project, ...content }: Configuration,
): Promise<void> {
  try {
    await registerProject(store, project);
    await store.transact(project, (tx) => apply(tx, applyRequestSchema.parse(content)));
  } catch (error) {
    if (!(error instanceof StorageUnavailableError)) throw error;
    throw new Refusal('unavailable', `The configuration was not applied. ${error.message} Check its URL.`);
  }
}
