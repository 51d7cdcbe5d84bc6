import { version } from '@restoreproof/service-kit/version';
import type { WorkerView } from '@restoreproof/workflows/api';
import { checkIdsInSlots, type WorkerRecord } from '@restoreproof/workflows/records';
import { checks } from '../state/tables.ts';
import { workerView } from '../views/worker.ts';
import type { ApiContext } from './context.ts';

/** A worker with the checks in its slots. */
export async function showWorker(
  context: ApiContext,
  project: string,
  worker: WorkerRecord,
): Promise<WorkerView> {
  const held = await context.store.read(project).getMany(checks, checkIdsInSlots(worker));
  return workerView(worker, held, { version, imageDigest: context.settings.RESTOREPROOF_IMAGE_DIGEST });
}
