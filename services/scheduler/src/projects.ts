import { projects, serverScope } from '@restoreproof/service-kit/state';
import { defaultProject } from '@restoreproof/workflows/schemas';
import type { SchedulerStore } from './state/store.ts';

export async function projectNames(store: SchedulerStore): Promise<string[]> {
  const rows = await store.read(serverScope).all(projects);
  return [...new Set([defaultProject, ...rows.map(({ name }) => name)])].sort();
}

/** Comes before a project's first write, since deadlines are met only in the projects on this list. */
export function registerProject(store: SchedulerStore, name: string): Promise<void> {
  return store.transact(serverScope, async (tx) => {
    if (!(await tx.get(projects, name))) tx.put(projects, { name });
  });
}
