import type { AssignmentList } from '../messages/commands.ts';
import { acceptedPlanSchema } from '../schemas/plan.ts';
import { assignmentOf, type CheckRecord, desiredStateOf, unreleasedExecution } from './check.ts';
import { missingCapabilities, requirementsOf, type WorkerRecord } from './worker.ts';

/** What a worker's full list says of a check in one of its slots. */
export function listEntryOf(check: CheckRecord, worker: WorkerRecord): AssignmentList[number] | undefined {
  const execution = unreleasedExecution(check);
  if (!execution) return undefined;

  const wish = desiredStateOf(execution);
  const assignment = assignmentOf(check, execution);
  if (missingCapabilities(worker, requirementsOf(check.context.plan)).length === 0)
    return { wish, assignment };

  // The executor was rolled back since the reservation. One plan that it cannot read would cost it the whole list,
  // so it gets only enough to end the workload.
  const plan = acceptedPlanSchema.parse({ name: assignment.plan.name, source: { type: 'file', path: '-' } });
  return { wish: wish === 'clean_up' ? wish : 'stop', assignment: { ...assignment, plan } };
}
