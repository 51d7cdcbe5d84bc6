// What a caller reaches: a token has one role, and a person has one in each project.
import { type Caller, everyProject, type Role, roleIn } from '@restoreproof/workflows/api';

export function roleOf({ roles, role, project: own }: Caller, project: string): Role | undefined {
  if (roles) return roleIn(roles, project);
  return own === null || own === project ? role : undefined;
}

export function reachesEveryProject({ roles = {}, project }: Caller): boolean {
  return project === null || everyProject in roles;
}
